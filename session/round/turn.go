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
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
)

// request is a job for an agent. Completing it may take several turns.
type request struct {
	role    contract.AgentRole
	route   contract.Route
	session string // the native session to continue, if any
	dir     *sandboxDir
	prompt  func(*worker) string // a function, because the packet depends on the harness
	// keepWork, if it is set, saves what the agent has done so far. A wait can last for hours, and the host may not.
	keepWork func()
	// isInterrupted is set if session already holds the prompt, and some work on it.
	isInterrupted bool
	// wantsWholeBudget reserves all of the free budget instead of one share.
	wantsWholeBudget bool
	// query and filter are used to choose another route if this one hits a usage limit.
	query  route.Request
	filter routeFilter
}

func fixedPrompt(text string) func(*worker) string { return func(*worker) string { return text } }

// carryOnPrompt continues a session that was interrupted. The whole prompt would fill
// the context if it were repeated at every try of a long outage.
const carryOnPrompt = api.PromptPrefix + " You were interrupted, through no fault of yours. " +
	"Your changes are still in this folder. Carry on with the step, and end as you were told to."

// resumeAfter makes the next turn continue the session of an interrupted turn. Only an
// executor that had begun its work keeps its session. Any other agent starts again.
func (req *request) resumeAfter(turn turnResult) {
	hasBegun := turn.responded || req.isInterrupted
	session := cmp.Or(turn.Session, req.session)
	req.startAfresh()
	if req.role == contract.Executor && hasBegun && session != "" {
		req.session = session
		req.isInterrupted = true
	}
}

func (req *request) startAfresh() {
	req.session = ""
	req.isInterrupted = false
}

func (req *request) promptFor(w *worker) string {
	if req.isInterrupted {
		return carryOnPrompt
	}
	return req.prompt(w)
}

// turnResult is the outcome of one call of an agent. If the agent failed, Problem says why.
type turnResult struct {
	contract.Turn
	answer         string
	usageLimit     *harness.Limit // set if the turn failed at the provider's usage limit
	outage         string         // the provider's error, if an outage made the turn fail
	responded      bool           // whether the model answered any request
	spentAllowance bool           // whether the turn failed because it spent its share of the budget
	// coversSession is set if the turn's cost includes that of its session's earlier turns of unknown cost.
	coversSession bool
}

// wasRefused reports whether the turn failed because of its provider, and not by the agent's own fault.
func (t *turnResult) wasRefused() bool { return t.usageLimit != nil || t.outage != "" }

// runRequest runs turns until the agent succeeds or fails by its own fault. After a usage
// limit or an outage it waits, switches to another route, or returns an error. Any error stops the run.
func (rs *roundState) runRequest(ctx context.Context, req request) (turnResult, error) {
	limitsHit := 0
	var outage outageWait
	for {
		turn, err := rs.runTurnWithRetries(ctx, &req)
		if err != nil || !turn.wasRefused() {
			return turn, err
		}
		if req.keepWork != nil {
			req.keepWork()
		}
		if turn.usageLimit != nil {
			err = rs.getPastLimit(ctx, &req, turn, limitsHit)
			limitsHit++
		} else {
			err = rs.getPastOutage(ctx, &req, turn, &outage)
		}
		if err != nil {
			return turn, err
		}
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
		case turn.wasRefused():
			return turn, nil
		case turn.spentAllowance:
			req.resumeAfter(turn)
			// An agent that must start again could not succeed on a smaller share.
			req.wantsWholeBudget = req.session == ""
		case lostSession:
			rs.logf("its session is gone, so it starts afresh")
			req.startAfresh()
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
	// If the host is killed, this is all that will be known of the turn.
	lostTurn := notStarted.Turn
	lostTurn.Estimate = rs.estimateCost(lostTurn, allowance)
	if err := rs.RecordTurnStart(ctx, lostTurn); err != nil {
		return notStarted, err
	}

	redactor := redact.New(slices.Concat(rs.Call.Env, w.entry.SetEnv)).WithSecretVars(credentialNames(w, process.env))
	turn := rs.runProcess(ctx, req, process, redactor)
	rs.settleUnknownCost(&turn, w, allowance)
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
	turn.coversSession = turn.Resumed && report.CumulativeTokens && turn.Dollars != nil
	// The user's own command does not say when its model has answered, but an edit shows it.
	turn.responded = report.Responded || turn.FirstEdit != nil
	if problem != "" {
		turn.usageLimit = report.Limit
		turn.outage = redact.Line(redactor.Redact(report.Outage))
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

	environ := append(w.entry.Environment(rs.environment(req.dir, string(req.role), w.needs.Variables)), api.EnvPacket+"="+packetPath)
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
		prompt:  req.promptFor(w),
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
