package round

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/promote"
)

// executeAndJudge is the body of a step's round. It gets the step's work, from the
// executor or from an earlier round, and has the controller judge it.
func (rs *roundState) executeAndJudge(ctx context.Context, executor slotRoute) error {
	var err error
	if work := rs.Inherited; work != nil {
		rs.logf("taking up the work of %s", work.Source)
		rs.executor = work.Executor
		err = rs.Submit(ctx, *work)
	} else {
		err = rs.runExecutor(ctx, executor)
	}
	if err != nil {
		return err
	}
	if !rs.Ticket.IsOpen() {
		return nil // The executor failed or gave up, and the round has already ended.
	}

	verifiers := promote.Verifiers{Check: rs.runCheck, HasSetup: rs.Config.Run.Setup != "", Promoting: rs.promoting}
	if !rs.isMounted {
		verifiers.CheckInTree = rs.runCheckInTree
	}
	if _, ok := rs.router.auditRequest(rs.Step, rs.executor); ok {
		verifiers.Audit = rs.audit
	}
	rs.showActivity("judging its changes")
	return rs.Judge(ctx, verifiers)
}

// runExecutor has the executor work on the step, and submits the tree that it
// leaves. If the executor fails or gives up, it ends the round and returns nil.
func (rs *roundState) runExecutor(ctx context.Context, executor slotRoute) error {
	base := rs.Ticket.Round.Base
	dir := rs.slotDir(executorDirName(rs.Step.Phase))
	if err := rs.populate(ctx, dir, base); err != nil {
		return explainSetupError(err)
	}
	// The work is saved even if the run is stopping, so that the user can look at it.
	saveCtx := context.WithoutCancel(ctx)
	turn, stopErr := rs.runRequest(ctx, request{
		role:    contract.Executor,
		route:   executor.route,
		session: executor.session,
		dir:     dir,
		query:   executor.query,
		keepWork: func() {
			if work, err := rs.collectChanges(saveCtx, dir, base); err == nil && work.Tree != base {
				_ = rs.Submit(saveCtx, work) // The round goes on without it, and submits again at its end.
			}
		},
		prompt: func(w *worker) string {
			lastFailure := quotedSection("The end of the output that failed last time", rs.LastFailure())
			return assets.Executor + "\n" + rs.packetFor(contract.Executor, w) + previousAttemptSection(rs.Previous) + lastFailure
		},
	})
	rs.executor = turn.Route

	work, err := rs.collectChanges(saveCtx, dir, base)
	answer := parseExecutorAnswer(turn.answer)
	work.Claim = answer.claim
	if stopErr != nil {
		if err == nil && work.Tree != base {
			_ = rs.Submit(saveCtx, work) // Unfinished work is never judged, and stopErr is the error that matters.
		}
		return stopErr
	}
	if err != nil {
		return rs.Reject(ctx, contract.ByExecutor, contract.FailedAttempt{Reason: "its copy cannot be read: " + err.Error()})
	}

	refusal := refusalOf(saveCtx, turn, dir)
	if refusal == "" && answer.blocker == "" {
		work.Executor = turn.Route // This marks the work as finished, so a later round may reuse it.
	}
	if err := rs.Submit(saveCtx, work); err != nil {
		return err
	}
	if answer.blocker != "" {
		return rs.Block(saveCtx, answer.blocker, answer.scope)
	}
	if refusal != "" {
		return rs.Reject(ctx, contract.ByExecutor, contract.FailedAttempt{Reason: refusal})
	}
	return nil
}

// previousAttemptSection returns the part of a prompt that offers the step's last attempt, or "" if there is none.
func previousAttemptSection(ticket *contract.Ticket) string {
	if ticket == nil {
		return ""
	}
	round := ticket.Round
	offer := fmt.Sprintf("\n## The last attempt\nRound %s ended as %s, and its changes are not in this folder. `git show %[3]s` shows them. "+
		"If they are worth building on, bring them back with `git cherry-pick --no-commit %[3]s`.\n", ticket.ID, round.Outcome, round.Ref)
	return offer + quotedSection("Why it ended", ticket.Reason) + quotedSection("What its executor said, which nobody has verified", round.Claim)
}

// refusalOf says why the work that a turn left in dir cannot be judged. It returns "" if it can.
func refusalOf(ctx context.Context, turn turnResult, dir *sandboxDir) string {
	if turn.Problem != "" {
		return "the executor failed: " + turn.Problem
	}
	edits, err := dir.SubmoduleEdits(ctx)
	if err != nil {
		return "its copy cannot be read: " + err.Error()
	}
	if len(edits) > 0 {
		return "it changed files in a submodule, which a round cannot seal: " + strings.Join(edits, ", ")
	}
	return ""
}

// collectChanges returns the work that results from applying the executor's
// changes to base. It leaves out the changes that the set-up made.
func (rs *roundState) collectChanges(ctx context.Context, dir *sandboxDir, base string) (promote.Work, error) {
	tree, skipped, err := dir.SnapshotCopy(ctx, rs.OwnFiles())
	if err != nil {
		return promote.Work{}, err
	}
	var work promote.Work
	for _, file := range skipped {
		if !slices.Contains(dir.skippedAfterSetup, file) {
			rs.logf("%s is left out of its work: %s", contract.Path(file.Path), file.Reason)
			work.LeftOut = append(work.LeftOut, file)
		}
	}
	// If the set-up and the executor changed the same file, the executor's version wins.
	work.Tree, _, err = rs.Call.Worktree.MergeTrees(ctx, dir.treeAfterSetup, tree, base)
	return work, err
}
