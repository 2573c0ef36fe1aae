package round

import (
	"cmp"
	"context"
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
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

// request is a job for an agent. Completing it may take several turns.
type request struct {
	role    contract.AgentRole
	route   contract.Route
	session string // the native session to continue, if any
	dir     *sandboxDir
	prompt  func(*worker) string // a function, because the packet depends on the harness
	// wantsWholeBudget reserves all of the free budget instead of one share.
	wantsWholeBudget bool
	// query and filter are used to choose another route if this one hits a usage limit.
	query  route.Request
	filter routeFilter
}

func fixedPrompt(text string) func(*worker) string { return func(*worker) string { return text } }

// resumeAfter makes the next turn continue the session of an interrupted turn.
// Only an executor keeps its session; other roles start again.
func (req *request) resumeAfter(turn turnResult) {
	if req.role == contract.Executor {
		req.session = turn.Session
	}
}

// turnResult is the outcome of one call of an agent. If the agent failed, Problem says why.
type turnResult struct {
	contract.Turn
	answer         string
	usageLimit     *harness.Limit // set if the turn failed at the provider's usage limit
	spentAllowance bool           // whether the turn failed because it spent its share of the budget
}

// runRequest runs turns until the agent succeeds or fails by its own fault. A usage
// limit is not its fault: depending on --on-limit, runRequest waits for the reset,
// switches to another route, or returns an error. Any error stops the run.
func (rs *roundState) runRequest(ctx context.Context, req request) (turnResult, error) {
	for limitsHit := 0; ; limitsHit++ {
		turn, err := rs.runTurnWithRetries(ctx, &req)
		if err != nil {
			return turn, err
		}
		if turn.usageLimit == nil {
			return turn, nil
		}

		reset := turn.usageLimit.Reset
		rs.router.markLimited(req.route, reset)
		if rs.router.onLimit == config.WaitOnLimit {
			req.resumeAfter(turn)
			if err := rs.waitOutLimit(ctx, req, reset, limitsHit); err != nil {
				return turn, err
			}
			continue
		}

		next := rs.router.fallbackRoute(req.query, req.filter)
		triedEveryRoute := limitsHit > len(rs.router.workers)
		if rs.router.onLimit == config.StopOnLimit || next == "" || triedEveryRoute {
			return turn, fault.New(fault.Failed, "%s is at a usage limit%s; no attempt was counted", req.route, untilText(reset)).
				Try("run again later, or with --on-limit wait, or with --on-limit switch and another route in the policy or in `failover`")
		}
		rs.logf("%s is at a usage limit, so %s carries on", req.route, next)
		req.route = next
		req.session = ""
	}
}

// runTurnWithRetries runs a turn. It runs another if the turn spent its share of
// a budget that has more left, or if the session that it tried to resume is gone.
func (rs *roundState) runTurnWithRetries(ctx context.Context, req *request) (turnResult, error) {
	for {
		turn, err := rs.runTurn(ctx, *req)
		if err != nil {
			return turn, err
		}
		lostSession := turn.Resumed && turn.Problem != "" && turn.Session == ""
		switch {
		case turn.usageLimit != nil:
			return turn, nil
		case turn.spentAllowance:
			req.resumeAfter(turn)
			// An agent that must start again could not succeed on a smaller share.
			req.wantsWholeBudget = req.session == ""
		case lostSession:
			rs.logf("its session is gone, so it starts afresh")
			req.session = ""
		default:
			return turn, nil
		}
	}
}

// runTurn runs the harness once, and records the turn however it ends.
func (rs *roundState) runTurn(ctx context.Context, req request) (turnResult, error) {
	notStarted := turnResult{Turn: contract.Turn{Role: req.role, Route: req.route}}
	w := rs.router.workers[req.route]
	allowance := 0.0 // Zero means no limit.
	if w.needs.EnforcesBudget {
		var err error
		allowance, err = rs.budget.reserve(ctx, rs.Ticket.ID, req.wantsWholeBudget)
		if err != nil {
			return notStarted, err
		}
		defer rs.budget.release(rs.Ticket.ID)
	}
	if err := rs.budget.checkNotSpent(); err != nil {
		return notStarted, err
	}
	process, err := rs.newProcess(req, w, allowance)
	if err != nil {
		return notStarted, err
	}
	if err := rs.RecordLaunch(ctx); err != nil {
		return notStarted, err
	}

	redactor := redact.New(rs.Call.Env).WithSecretVars(credentialNames(w, process.env))
	turn := rs.runProcess(ctx, req, process, redactor)
	rs.recordCost(turn)
	if err := rs.RecordTurn(context.WithoutCancel(ctx), turn.Turn, redactor.Redact(process.output())); err != nil {
		return turn, err
	}
	if turn.Problem != "" {
		// If the budget cut the turn short, the run stops and the agent is not blamed.
		return turn, cmp.Or(ctx.Err(), rs.budget.checkNotSpent())
	}
	return turn, ctx.Err()
}

// runProcess runs a harness's process to its end, and returns what it did, with secrets removed.
func (rs *roundState) runProcess(ctx context.Context, req request, process *harnessProcess, redactor *redact.Redactor) turnResult {
	turn := turnResult{Turn: contract.Turn{Role: req.role, Route: req.route, Resumed: req.session != ""}}
	activity := string(req.role) + " " + string(req.route)
	if turn.Resumed {
		activity += ", in the same session"
	}
	rs.showAgentActivity(req.role, req.route, activity)

	started := time.Now()
	firstEdit := watchFirstEdit(ctx, req, started)
	process.onReport = func(report *harness.Report) bool {
		firstEdit.recordTokens(report, time.Now())
		if _, dollars := rs.turnCost(req, report); dollars != nil {
			rs.budget.setRunningCost(rs.Ticket.ID, *dollars)
		}
		return report.Finished || rs.budget.checkNotSpent() == nil
	}
	problem := process.run(ctx)

	report := &process.report
	turn.FirstEdit = firstEdit.finish()
	turn.Duration = contract.Duration(time.Since(started).Round(time.Millisecond))
	turn.Session = report.Session
	turn.Problem = redactor.Redact(problem)
	turn.answer = redactor.Redact(report.Answer)
	turn.Tokens, turn.Dollars = rs.turnCost(req, report)
	if problem != "" {
		turn.usageLimit = report.Limit
		turn.spentAllowance = report.HitBudget && turn.Dollars != nil && *turn.Dollars > 0
	}
	return turn
}

// credentialNames returns the names of the harness's own variables that are set in environ.
func credentialNames(w *worker, environ []string) []string {
	return slices.DeleteFunc(slices.Clone(w.needs.Variables), func(name string) bool { return env.Get(environ, name) == "" })
}

// newProcess writes the packet to a file, and prepares the sandboxed harness command. It does not start it.
func (rs *roundState) newProcess(req request, w *worker, allowance float64) (*harnessProcess, error) {
	jobDir := filepath.Join(req.dir.parent, "job")
	if err := recreateDir(jobDir); err != nil {
		return nil, err
	}
	packetPath := filepath.Join(jobDir, "packet.md")
	if err := os.WriteFile(packetPath, []byte(rs.packetFor(req.role, w)), 0o400); err != nil {
		return nil, err
	}

	environ := append(rs.environment(req.dir, string(req.role), w.needs.Variables), api.EnvPacket+"="+packetPath)
	launch, err := w.PlanJob(harness.Job{
		Command:    w.command,
		Env:        environ,
		RunDir:     jobDir,
		Packet:     packetPath,
		Model:      req.route.Model(),
		Session:    req.session,
		ReadOnly:   req.role != contract.Executor,
		Sandboxed:  rs.sandbox.Confines(),
		MaxDollars: allowance,
	})
	if err != nil {
		return nil, err
	}
	return &harnessProcess{
		worker:  w,
		argv:    req.dir.AgentCommand(rs.sandboxRules(req.dir, w.needs.Writable), w.command, launch.Argv),
		env:     req.dir.Environment(append(environ, launch.Env...)),
		dir:     req.dir.Dir,
		prompt:  req.prompt(w),
		timeout: time.Duration(rs.params.TurnTimeout),
	}, nil
}

// packetFor returns a role's packet. It names the instruction files that w's harness would not load by itself.
func (rs *roundState) packetFor(role contract.AgentRole, w *worker) string {
	return rs.Packet(role, catalog.UnreadInstructions(rs.Call.Worktree.Root, w.info))
}

// quotedSection returns a section of a prompt, or "" if text is empty. Every line
// is quoted, so that the text cannot start a section of its own.
func quotedSection(heading, text string) string {
	if text == "" {
		return ""
	}
	return "\n## " + heading + "\n> " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n> ") + "\n"
}
