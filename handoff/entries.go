package handoff

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Each method in this file lists the entries of one section. Every entry passes
// through bullet, so stored text can never start a line and forge a heading.

func (s *State) constraints() []string {
	var entries []string
	for _, text := range slices.Concat(s.Task.Constraints, view.RuleLines(s.Task.Checks, s.Task.Scope)) {
		entries = append(entries, bullet("%s", text))
	}
	return entries
}

func (s *State) requirements() []string {
	var entries []string
	for _, r := range s.Task.Requirements {
		if r.Status == contract.RequirementDropped {
			continue
		}
		if r.Check != "" {
			entries = append(entries, bullet("%s %s (%s; check %s)", r.ID, r.Text, r.Status, view.CodeSpan(r.Check)))
		} else {
			entries = append(entries, bullet("%s %s (%s)", r.ID, r.Text, r.Status))
		}
	}
	return entries
}

func (s *State) sealedSteps() []string {
	var entries []string
	for _, step := range s.Task.Steps {
		if step.Status != contract.Verified {
			continue
		}
		how := fmt.Sprintf("%s passed (%s)", view.CodeSpans(step.Checks), contract.Join(step.Seal.Evidence))
		switch step.Seal.Basis {
		case contract.ByConfirmation:
			how = "confirmed by a person, with no check"
		case contract.ByAudit:
			how = fmt.Sprintf("passed by an auditor (%s), with no check of its own", step.Seal.Auditor)
		case contract.ByExpectedFail:
			how = fmt.Sprintf("%s failed as expected (%s)", view.CodeSpans(step.Checks), contract.Join(step.Seal.Evidence))
		}
		how += ", sealed at " + step.Seal.Checkpoint.String() + view.ProofAndCaveatsText(step.Seal)
		if step.Seal.Flaky {
			how += "; flaky"
		}
		if step.Seal.Elsewhere {
			how += "; on another machine, and not re-run here"
		} else if !step.Fresh {
			how += "; files have changed since"
		}
		entries = append(entries, bullet("%s %s: %s", step.ID, step.Title, how))
	}
	return entries
}

func (s *State) unsealedSteps() []string {
	var entries []string
	for _, step := range s.Task.Steps {
		if step.Status == contract.Proposed {
			entries = append(entries, bullet("%s %s (proposed: wait until a person accepts it)", step.ID, step.Title))
		} else if step.IsUnfinished() {
			entries = append(entries, bullet("%s %s (%s): %s", step.ID, step.Title, step.Status, view.StepSpecText(&step.StepSpec)))
		}
	}
	return entries
}

// notes lists the open notes of one kind.
func (s *State) notes(kind contract.NoteKind, format func(*contract.Note) string) []string {
	var entries []string
	for i := range s.Task.Notes {
		n := &s.Task.Notes[i]
		if n.Kind == kind && n.Status == contract.NoteOpen {
			entries = append(entries, bullet("%s", format(n)))
		}
	}
	return entries
}

func (s *State) decisions() []string {
	return s.notes(contract.Decision, func(n *contract.Note) string {
		i := slices.IndexFunc(s.Drift.Revalidate, func(r view.Revalidation) bool { return r.Note == n.ID })
		if i >= 0 {
			return fmt.Sprintf("%s [revalidate: %s]", view.NoteText(n), s.Drift.Revalidate[i].Reason)
		}
		return view.NoteText(n)
	})
}

// failures lists failed checks first, and then the notes of failed approaches, newest first.
func (s *State) failures() []string {
	var entries []string
	for _, step := range s.Task.Steps {
		if step.IsUnfinished() && step.FailedAttempt != nil && step.Status != contract.Claimed {
			entries = append(entries, bullet("%s %s, %s: %s", step.ID, step.Title,
				contract.Count(step.Attempts, "failed attempt"), view.FailedAttemptText(step.FailedAttempt)))
		}
	}
	if attempt := s.Task.FailedAttempt; attempt != nil {
		entries = append(entries, bullet("finishing the task: %s", view.FailedAttemptText(attempt)))
	}
	noted := s.notes(contract.Failure, view.NoteText)
	slices.Reverse(noted)
	return append(entries, noted...)
}

func (s *State) risks() []string {
	labelled := func(n *contract.Note) string { return fmt.Sprintf("%s: %s", n.Kind, view.NoteText(n)) }
	return append(s.notes(contract.Blocker, labelled), s.notes(contract.Risk, labelled)...)
}

// inbox lists the items that wait for a person, and the answers that an agent
// still has to follow. It skips an approved plan or scope, which already shows in
// the contract itself.
func (s *State) inbox() []string {
	var entries []string
	for _, it := range slices.Backward(s.Task.Inbox) {
		if it.Kind == contract.ItemLesson {
			continue // No person has reviewed a proposed lesson, and it blocks nothing.
		}
		isAction := it.Kind == contract.ItemDestructive || it.Kind == contract.ItemProduction || it.Kind == contract.ItemMigration
		isApprovedAction := isAction && it.Status == contract.ItemApproved
		if it.Status == contract.ItemOpen || it.Status == contract.ItemRejected || isApprovedAction {
			entries = append(entries, bullet("%s", view.ItemText(&it)))
		}
	}
	return entries
}

func (s *State) workspaceNotices() []string {
	var entries []string
	if s.ResumeNotice != "" {
		entries = append(entries, bullet("%s", s.ResumeNotice))
	}
	for _, notice := range s.Drift.Notices() {
		entries = append(entries, bullet("%s", notice))
	}
	for _, parked := range s.Task.AllParked() {
		entries = append(entries, bullet(
			"unverified work is parked in %s, not in the tree; `stepseal checkpoint diff %s %[1]s` shows it",
			parked, s.Drift.Accepted))
	}
	if skipped := s.Drift.Skipped; len(skipped) > 0 {
		entries = append(entries, truncateMiddle(bullet("not in checkpoints: %s", view.SkippedText(skipped)), maxSentenceBytes))
	}
	return entries
}

func (s *State) changedFiles() []string {
	var entries []string
	for _, f := range s.Drift.Unverified {
		entry := bullet("%s %s (+%d -%d)", f.Change, f.Name(), f.Added, f.Removed)
		if !f.InScope {
			entry += ", out of scope"
		}
		entries = append(entries, entry)
	}
	return entries
}

// branchAndCommits names the branch, and lists the task's commits, the latest first.
func (s *State) branchAndCommits() []string {
	var entries []string
	if s.Drift.Branch != "" {
		entries = append(entries, bullet("on %s", view.BranchName(s.Drift.Branch)))
	}
	for _, commit := range slices.Backward(s.Commits) {
		entries = append(entries, bullet("%s %s", commit.ID, truncateMiddle(commit.Subject, maxNameBytes)))
	}
	return entries
}
