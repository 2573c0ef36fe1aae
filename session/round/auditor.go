package round

import (
	"context"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/config"
)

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
		t.at, err = p.reading(ctx, c.Tree)
		if err != nil {
			return contract.Audit{}, err
		}
		turn, err := p.take(ctx, t)
		if err != nil {
			return contract.Audit{}, err
		}
		audit, malformed := verdictIn(turn.answer)
		switch after, _, err := t.at.SnapshotCopy(ctx, nil); {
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
	v.Step = step.ID
	r.workers = map[contract.Route]*worker{t.route: r.workers[t.route]}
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
