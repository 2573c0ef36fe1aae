package round

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

// errand is something to ask of a harness.
type errand struct {
	duty    contract.AgentRole
	route   contract.Route
	session string
	at      *place
	prompt  func(*worker) string
	// whole asks for all of the budget that is free: starting over on a smaller share could not succeed.
	whole bool
	// question and bar find another route, should this one be at a usage limit.
	question route.Question
	bar      func(contract.Route) string
}

// turn is what came of an errand.
type turn struct {
	contract.Turn
	answer string
	limit  *harness.Limit
	capped bool // it spent its share of the budget
}

// take gets an errand done, or failed for a reason of its own. A usage limit is no
// such reason: it ends the run, or is waited out, or another route carries on.
func (p *pass) take(ctx context.Context, t errand) (turn, error) {
	for limits := 0; ; limits++ {
		done, err := p.persist(ctx, &t)
		if err != nil || done.limit == nil {
			return done, err
		}
		p.limit(t.route, done.limit.Reset)
		if p.ask.OnLimit == config.WaitOnLimit {
			t.carryOn(done)
			if err := p.await(ctx, t, done.limit.Reset, limits); err != nil {
				return done, err
			}
			continue
		}
		next := p.standIn(t)
		if p.ask.OnLimit == config.StopOnLimit || next == "" || limits > len(p.workers) {
			return done, fault.New(fault.Failed, "%s is at a usage limit%s; no attempt was counted", t.route, until(done.limit.Reset)).
				Try("run again later, or with --on-limit wait, or with --on-limit switch and another route in the policy or in `failover`")
		}
		p.say("%s is at a usage limit, so %s carries on", t.route, next)
		t.route = next
		t.session = ""
	}
}

// persist repeats a turn that lost its session, or that spent its share of a
// budget which has more.
func (p *pass) persist(ctx context.Context, t *errand) (turn, error) {
	for {
		done, err := p.once(ctx, *t)
		switch {
		case err != nil || done.limit != nil:
			return done, err
		case done.capped:
			t.carryOn(done)
			t.whole = t.session == ""
		case done.Resumed && done.Problem != "" && done.Session == "":
			p.say("its session is gone, so it starts afresh")
			t.session = ""
		default:
			return done, nil
		}
	}
}

// carryOn has an executor continue a turn that was cut short. No other role keeps a session.
func (t *errand) carryOn(done turn) {
	if t.duty == contract.Executor {
		t.session = done.Session
	}
}

func (p *pass) packet(duty contract.AgentRole, w *worker) string {
	return p.Packet(duty, catalog.UnreadInstructions(p.Call.Worktree.Root, w.info))
}

// once runs a harness, and records the turn however it ends.
func (p *pass) once(ctx context.Context, t errand) (turn, error) {
	done := turn{Turn: contract.Turn{Role: t.duty, Route: t.route}}
	w := p.workers[t.route]
	allowance, err := p.setAside(ctx, w, t.whole)
	if err != nil {
		return done, err
	}
	defer p.giveBack()
	job, err := p.newJob(t, w, allowance)
	if err = cmp.Or(p.overBudget(), err, p.Launch(ctx)); err != nil {
		return done, err
	}
	doing := string(t.duty) + " " + string(t.route)
	done.Resumed = t.session != ""
	if done.Resumed {
		doing += ", in the same session"
	}
	p.doing(t.duty, t.route, doing)

	began := time.Now()
	warmup := watchWarmup(ctx, t, began)
	job.heard = func(report *harness.Report) bool {
		warmup.hear(report, time.Now())
		return p.charge(job, t, report)
	}
	problem := job.run(ctx)
	done.FirstEdit = warmup.end()
	report := &job.report
	clean := redact.New(p.Call.Env).With(credentials(w, job.env))
	done.Duration = contract.Duration(time.Since(began).Round(time.Millisecond))
	done.Session = report.Session
	done.Problem = clean.String(problem)
	done.answer = clean.String(report.Answer)
	done.Tokens, done.Dollars = p.cost(t, report)
	if problem != "" {
		done.limit = report.Limit
		done.capped = report.Capped && done.Dollars != nil && *done.Dollars > 0
	}
	p.settle(job, done)
	err = cmp.Or(p.Record(context.WithoutCancel(ctx), done.Turn, clean.String(job.output())), ctx.Err())
	if problem != "" { // A turn that the budget cut short is not the agent's failure.
		err = cmp.Or(err, p.overBudget())
	}
	return done, err
}

// credentials names the variables that the configuration passes to a harness alone.
func credentials(w *worker, environ []string) []string {
	return slices.DeleteFunc(slices.Clone(w.needs.Variables), func(name string) bool { return env.Get(environ, name) == "" })
}

// newJob writes the packet, and plans the sandboxed command that reads it.
func (p *pass) newJob(t errand, w *worker, allowance float64) (*harnessJob, error) {
	dir := filepath.Join(t.at.home, "job")
	packet := filepath.Join(t.at.home, "job", "packet.md")
	if err := errors.Join(workspace.RemoveAll(dir), os.MkdirAll(dir, 0o700), os.WriteFile(packet, []byte(p.packet(t.duty, w)), 0o400)); err != nil {
		return nil, err
	}
	env := append(p.environment(t.at, string(t.duty), w.needs.Variables), api.EnvPacket+"="+packet)
	launch, err := w.Work(harness.Job{
		Command: w.command, Env: env, RunDir: dir, Packet: packet, Model: t.route.Model(), Session: t.session,
		ReadOnly: t.duty != contract.Executor, Confined: p.box.Confines(), Dollars: allowance,
	})
	return &harnessJob{
		worker: w, argv: p.box.Command(p.rules(t.at, w.needs.Writable), launch.Argv...), env: append(env, launch.Env...),
		dir: t.at.Dir, prompt: t.prompt(w), timeout: time.Duration(p.ask.TurnTimeout),
	}, err
}

// quoted is a section of a prompt whose text cannot pass for another section.
func quoted(heading, text string) string {
	if text == "" {
		return ""
	}
	return "\n## " + heading + "\n> " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n> ") + "\n"
}
