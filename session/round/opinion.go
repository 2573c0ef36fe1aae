package round

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
)

// Review has an auditor give a second opinion on all of the task's work. It serves
// `stepseal review`, and is called instead of [Run.Start].
func (r *Run) Review(ctx context.Context, caller *control.Call) (view.Opinion, error) {
	task, err := r.Controller.ExpectedTask(caller)
	if err != nil {
		return view.Opinion{}, err
	}
	author, err := r.lastAuthor(task.ID)
	if err != nil {
		return view.Opinion{}, err
	}
	w := r.router.reviewer(author)
	if w == nil {
		return view.Opinion{}, fault.New(fault.Failed, "no harness with a headless mode is installed").Try("`stepseal doctor` says how to install one")
	}
	if w.route.Harness() == author {
		caller.Progressf("%s also did the work, but it reviews it with a fresh context", author)
	}

	r.copiesDir += ".review-" + rand.Text() // Reviews do not take turns.
	reviewer := func(ctx context.Context, round *promote.Round, input promote.AuditInput) (contract.Opinion, error) {
		defer r.removeCopies()
		if err := r.prepareLoneAuditor(ctx, w, task.Scope); err != nil {
			return contract.Opinion{}, err
		}
		caller.Progressf("%s is reading the work", w.route)
		rs := &roundState{Run: r}
		rs.attach(round, "a second opinion")
		return rs.review(ctx, w.route, input)
	}
	return promote.AskOpinion(ctx, r.Controller, caller, w.route, reviewer)
}

// lastAuthor returns the harness in the pane, or else the last one that worked on a task. It is "" if none has.
func (r *Run) lastAuthor(task contract.TaskID) (string, error) {
	if r.DefaultExecutor != "" {
		return r.DefaultExecutor.Harness(), nil
	}
	log, err := r.Controller.Record(task)
	if err != nil {
		return "", err
	}
	if positions := log.Positions(); len(positions) > 0 {
		return positions[len(positions)-1].Conversation.Harness, nil
	}
	tickets, err := r.Controller.Records.Tickets(task)
	if attempts := route.AttemptsIn(tickets); len(attempts) > 0 {
		return attempts[len(attempts)-1].Route.Harness(), nil
	}
	return "", err
}

// reviewer returns the auditor that the user or the policy names. Otherwise it returns the
// first usable harness, and the author's own only if there is no other. It may return nil.
func (r *router) reviewer(author string) *worker {
	query := route.Request{Role: contract.Auditor}
	notAuthor := func(name contract.Route) string {
		if name.Harness() == author {
			return "it did the work"
		}
		return ""
	}
	if named := cmp.Or(r.choose(query, notAuthor).Choice, r.choose(query, nil).Choice); named != "" {
		return r.workers[named]
	}
	for _, entry := range r.harnesses {
		if w, err := r.resolveRoute(contract.Route(entry.Info().Name)); err == nil && w.route.Harness() != author {
			return w
		}
	}
	return r.firstUsable(r.preferred)
}

func (rs *roundState) review(ctx context.Context, reviewer contract.Route, input promote.AuditInput) (contract.Opinion, error) {
	req := request{role: contract.Auditor, route: reviewer, query: route.Request{Role: contract.Auditor}}
	req.prompt = func(w *worker) string {
		return assets.Reviewer + "\n" + rs.packetFor(contract.Auditor, w) + formatChecks(input) + formatPatch(input.Patch)
	}
	opinion, _, err := askAuditor(ctx, rs, req, input.Tree, parseOpinion)
	if errors.Is(err, promote.ErrNoVerdict) {
		err = fault.New(fault.Failed, "%v", err).Try("ask again, or name another with --harness")
	}
	opinion.Route = reviewer
	return opinion, err
}

// parseOpinion reads a reviewer's answer. A person judges what it says, so an answer in
// another form is not thrown away: it becomes one finding.
func parseOpinion(answer string) (contract.Opinion, error) {
	if strings.TrimSpace(answer) == "" {
		return contract.Opinion{}, errors.New("its answer is empty")
	}
	var parsed struct {
		Verdict, Reason string
		Findings        []looseFinding
	}
	isInForm := decodeFinalJSON(answer, &parsed) == nil && (parsed.Verdict != "" || parsed.Findings != nil)
	if !isInForm {
		return contract.Opinion{Summary: "It did not answer with a list.", Findings: []contract.Finding{{Text: answer}}}, nil
	}

	opinion := contract.Opinion{Summary: parsed.Reason}
	for _, finding := range parsed.Findings {
		opinion.Findings = append(opinion.Findings, contract.Finding(finding))
	}
	if len(opinion.Findings) == 0 && strings.EqualFold(parsed.Verdict, "fail") {
		return contract.Opinion{Findings: []contract.Finding{{Text: cmp.Or(parsed.Reason, answer)}}}, nil
	}
	return opinion, nil
}

// looseFinding decodes from the object that a reviewer is asked for, or from a plain string.
type looseFinding contract.Finding

func (f *looseFinding) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &f.Text) == nil {
		return nil
	}
	var fields struct {
		Path, File, Severity, Text string
		Line                       json.RawMessage // a number, or a text such as "12-20"
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	f.Path = cmp.Or(fields.Path, fields.File)
	f.Text = cmp.Or(fields.Text, string(data))
	firstLine, _, _ := strings.Cut(strings.Trim(string(fields.Line), `"`), "-")
	f.Line, _ = strconv.Atoi(firstLine) // Anything else names no line.
	if severity := strings.ToLower(fields.Severity); slices.Contains([]string{"high", "medium", "low"}, severity) {
		f.Severity = severity
	}
	return nil
}
