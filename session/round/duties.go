package round

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
)

// execute has a step done, and hands the result to the controller.
func (p *pass) execute(ctx context.Context, lane lane) error {
	var err error
	if work := p.Inherited; work != nil {
		p.say("taking up the work of %s", work.Source)
		p.executor, err = work.Executor, p.Submit(ctx, *work)
	} else {
		err = p.attempt(ctx, lane)
	}
	if err != nil || !p.Ticket.Open() {
		return err
	}
	panel := control.Panel{Check: p.check, Promoting: p.promoting}
	if _, ok := p.auditorFor(p.Step, p.executor); ok {
		panel.Audit = p.audit
	}
	p.doing("", "", "judging its changes")
	return p.Judge(ctx, panel)
}

func (p *pass) attempt(ctx context.Context, lane lane) error {
	base := p.Ticket.Round.Base
	at := p.place(fmt.Sprintf("%s-%d", slug(p.Step.Phase), p.Ticket.Round.Slot))
	if err := p.furnish(ctx, at, base); err != nil {
		return setupFault(err)
	}
	turn, stopped := p.take(ctx, task{
		duty: contract.Executor, route: lane.route, session: lane.session, at: at, question: lane.question,
		prompt: func(w *worker) string {
			return assets.Executor + "\n" + p.packet(contract.Executor, w) + quoted("The end of the output that failed last time", p.LastFailure())
		},
	})
	p.executor = turn.Route
	// Even work that was cut short is kept where it can be seen.
	keep := context.WithoutCancel(ctx)
	tree, err := p.harvest(keep, at, base)
	if err != nil && stopped == nil {
		return p.Reject(ctx, contract.ByExecutor, contract.Setback{Reason: "its copy cannot be read: " + err.Error()})
	}
	work := control.Work{Tree: tree, Claim: claimIn(turn.answer)}
	if stopped == nil && turn.Problem == "" {
		work.Executor = turn.Route
	}
	if err == nil && (stopped == nil || tree != base) {
		err = p.Submit(keep, work)
	}
	switch {
	case stopped != nil:
		return stopped
	case err == nil && turn.Problem != "":
		return p.Reject(ctx, contract.ByExecutor, contract.Setback{Reason: "the executor failed: " + turn.Problem})
	}
	return err
}

// harvest returns base with the executor's changes, and without the set-up's.
func (p *pass) harvest(ctx context.Context, at *place, base string) (string, error) {
	tree, skipped, err := at.Harvest(ctx, p.Omitted())
	if err != nil {
		return "", err
	}
	for _, s := range slices.DeleteFunc(skipped, func(s workspace.Skipped) bool { return slices.Contains(at.skipped, s) }) {
		p.say("%s is left out of its work: %s", contract.Path(s.Path), s.Reason)
	}
	tree, _, err = p.Call.Worktree.Merge(ctx, at.furnished, tree, base) // Where both changed a file, the executor's stands.
	return tree, err
}

// quoted is a section of a prompt whose text cannot pass for another section.
func quoted(heading, text string) string {
	if text == "" {
		return ""
	}
	return "\n## " + heading + "\n> " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n> ") + "\n"
}

// plan asks for steps until a plan is valid, and reports whether any were added.
func (r *Run) plan(ctx context.Context) (bool, error) {
	q, refusal := route.Question{Duty: contract.Planner}, ""
	for range r.ask.Attempts {
		planner := r.choose(q, nil).Choice
		p, err := r.open(ctx, control.Assignment{Duty: contract.Planner, Route: planner}, "planning")
		if err != nil {
			return false, err
		}
		added, err := p.propose(ctx, task{duty: contract.Planner, route: planner, question: q, prompt: func(w *worker) string {
			return assets.Planner + "\n" + p.packet(contract.Planner, w) + quoted("Why your last plan was refused", refusal)
		}})
		if err = p.close(ctx, err); err != nil || p.Ticket.Round.Ending == contract.RoundAnswered {
			return added > 0, err
		}
		refusal = p.Ticket.Reason
	}
	return false, fault.New(fault.Failed, "the planner gave no valid plan in %s: %s", contract.Count(r.ask.Attempts, "attempt"), refusal).
		Try("add the steps with `stepseal step add`, or name another planner")
}

func (p *pass) propose(ctx context.Context, t task) (added int, err error) {
	if t.at, err = p.reading(ctx, p.Ticket.Round.Base); err != nil {
		return 0, err
	}
	turn, err := p.take(ctx, t)
	if err != nil {
		return 0, err
	}
	if turn.Problem != "" {
		return 0, p.End(ctx, contract.RoundRejected, turn.Problem)
	}
	steps, err := planIn(turn.answer)
	if err != nil {
		return 0, p.End(ctx, contract.RoundRejected, err.Error())
	}
	return p.Plan(ctx, steps)
}

// auditTries gives an auditor whose answer cannot be used one more chance.
const auditTries = 2

// audit implements [control.Auditor].
func (p *pass) audit(ctx context.Context, _ *control.Round, c control.Case) (contract.Audit, error) {
	t, ok := p.auditorFor(p.Step, p.executor)
	if !ok {
		return contract.Audit{}, fmt.Errorf("%w: no route is left for it", control.ErrNoVerdict)
	}
	t.prompt = func(w *worker) string { return assets.Auditor + "\n" + p.packet(contract.Auditor, w) + exhibits(c) }
	var problem string
	for range auditTries {
		var err error
		if t.at, err = p.reading(ctx, c.Tree); err != nil {
			return contract.Audit{}, err
		}
		turn, err := p.take(ctx, t)
		if err != nil {
			return contract.Audit{}, err
		}
		audit, malformed := verdictIn(turn.answer)
		switch after, _, err := t.at.Harvest(ctx, nil); {
		case turn.Problem != "":
			problem = turn.Problem
		case err != nil || after != c.Tree:
			problem = "it changed the files that it was to judge"
		case malformed != nil:
			problem = malformed.Error()
		default:
			audit.Route = turn.Route
			return audit, nil
		}
		p.say("the audit is void: %s", problem)
	}
	return contract.Audit{}, fmt.Errorf("%w: %s", control.ErrNoVerdict, problem)
}

// maxPatch keeps a prompt well inside any context window.
const maxPatch = 200 << 10

func exhibits(c control.Case) string {
	var b strings.Builder
	for _, e := range c.Checks {
		b.WriteString(quoted("Check "+e.ID.String(), e.Describe()+"\n"+e.Output))
	}
	if len(c.Checks) == 0 {
		b.WriteString("\nNo check was run, so the step rests on your verdict alone.\n")
	}
	if c.Patch == "" {
		return b.String() + "\nThe diff is empty: no file was changed.\n"
	}
	if len(c.Patch) <= maxPatch {
		return b.String() + quoted("The diff", c.Patch)
	}
	shown := c.Patch[:strings.LastIndexByte(c.Patch[:maxPatch], '\n')+1]
	var rest []string
	for line := range strings.Lines(c.Patch[len(shown):]) {
		if strings.HasPrefix(line, "diff --git ") {
			rest = append(rest, line)
		}
	}
	return b.String() + quoted("The diff", shown) + quoted("The diff is cut there. Read the last file above, and these, in the copy", strings.Join(rest, "")+"[end]")
}

// Audit verifies a step of attended work, with the auditor of a round.
func (r *Run) Audit(ctx context.Context, person *control.Call, v control.Verification) (view.Verdict, error) {
	c, err := r.Controller.Contract(person)
	if err != nil {
		return view.Verdict{}, err
	}
	step, err := control.InHand(&c, v.Step)
	if err != nil {
		return view.Verdict{}, err
	}
	if usual := r.usual(); usual != "" && !r.Policy.Has(contract.Auditor) {
		r.Policy = r.Policy.Pin(contract.Auditor, usual)
		r.enlist(usual)
	}
	p := &pass{Run: r, executor: r.Usual}
	t, ok := r.auditorFor(step, p.executor)
	if !ok {
		return view.Verdict{}, fault.New(fault.Usage, "there is no auditor that the policy allows for %s", step.ID).
			Try("name one with --auditor HARNESS[:MODEL], or in .stepseal/policy.toml")
	}
	v.Step, r.workers = step.ID, map[contract.Route]*worker{t.route: r.workers[t.route]}
	r.ask.OnLimit = config.StopOnLimit // Someone is waiting for the answer.
	if err := r.confine(ctx, c.Scope); err != nil {
		return view.Verdict{}, err
	}
	return r.Controller.VerifyAudited(ctx, person, v, t.route, func(ctx context.Context, round *control.Round, c control.Case) (contract.Audit, error) {
		r.dir += ".audit" // Apart from a run's copies. Audits of one worktree take turns.
		defer r.removeCopies()
		p.follow(round, step.Title)
		return p.audit(ctx, round, c)
	})
}
