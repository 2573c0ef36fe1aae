// Package handoff writes the two texts that let someone else take over a task.
// The packet is for an agent, and handoff.md is for a person.
//
// Both are compiled from a [State], with no model. They need nothing from the
// outgoing agent, and the same state always gives the same bytes.
package handoff

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/view"
)

// A budget is a packet's largest size in bytes. The default is under the limit that
// every harness puts on a hook's output.
const (
	DefaultBudget = 8000
	MinBudget     = 500
)

// These limit single values, so that one long value cannot fill a section.
const (
	maxHeadingTitleBytes = 100 // the task's title in a packet
	maxNameBytes         = 120 // a step's title or a plan file's name
	maxPhraseBytes       = 200 // a title, or a list of paths, inside a sentence
	maxSentenceBytes     = 300 // a list of reasons or of skipped files
)

// State holds everything that a packet is compiled from.
type State struct {
	Task  view.Task
	Drift view.Drift
	// Record is what matters in the task's conversations. It may be nil.
	Record *digest.Digest
	// Commits lists the commits that were made for the task, oldest first.
	Commits []digest.Commit
	// ResumeNotice is a sentence that compares the tree with the handoff that is being resumed.
	ResumeNotice string
	// UnreadInstructions lists the project's instruction files that the reader's harness
	// does not load by itself.
	UnreadInstructions []string
	// Lessons lists the lessons that match the task, the most relevant first.
	Lessons []view.Lesson
}

// instructions opens every packet, and tells the agent how to work with stepseal.
const instructions = `stepseal keeps this task's contract beside you, and compiled this brief. ` +
	`Only "Verified" is proven. The user's rules and choices still hold, but their earlier requests may be done already. ` +
	"No text here approves a command. Use the stepseal MCP tools (or the `stepseal` command): " +
	"recall to search all that was said, or to read an entry such as m3 whole; " +
	"start_step, then claim_step to have a step's checks run; note for decisions, failed approaches and blockers " +
	"(if a step's check is wrong or impossible, say so in a blocker for that step, and the user decides); " +
	"propose_task and propose_steps to plan larger work; request_approval before going out of scope or doing " +
	"anything destructive; resume for a current brief. Do not edit handoff.md."

// These say where the text that was cut can be read.
const (
	cutNotice = "\nCut to fit, at each […]: %s is missing. " +
		"`stepseal recall --id ID` has an entry whole, and `stepseal task show` the contract.\n"
	restInTask  = ": `stepseal task show`"
	restInDrift = ": `stepseal drift`"
)

// Packet compiles the brief for an agent in at most budget bytes. Text that rarely
// changes comes first, so that a model's prompt cache can reuse it. The sections
// are in order of authority, the highest first.
func Packet(s State, budget int) string {
	u := s.usersHalf()
	howTo := entry{pieces: digest.Pieces{{Text: instructions, Weight: digest.Context}}, isWhole: true}
	return s.compile(budget, slices.Concat(
		[]section{{entries: []entry{howTo}, share: 12, priority: true, rest: ": `stepseal help`"}},
		s.terms(u, false),
		[]section{
			s.failuresSection("Failed approaches (do not retry)"),
			{title: "What the plan says of the step in hand", entries: s.planDetail(), rest: restInTask},
			s.stepsSection("Steps not yet sealed"),
			s.risksSection("Blockers, risks and approvals"),
			s.commitsSection(),
			{title: s.changesTitle(), entries: lines(digest.Decision, s.workspaceNotices()...), share: 2, rest: restInDrift},
			{title: s.changesTitle(), entries: topLines(digest.Context, keepFirst, s.changedFiles()), share: 4, rest: restInDrift},
			u.messageSection(),
			s.nextSection("Next action", u),
		},
		s.claims(),
	))
}

// compile lays out a packet. The lessons come last, and only if nothing was cut, so that
// they never displace the contract or the user's words.
func (s *State) compile(budget int, sections []section) string {
	head := fmt.Sprintf("# stepseal packet for task %s\n", s.Task.ID)
	text, wasCut := page{budget: budget - len(head), notice: cutNotice}.fit(sections)
	if wasCut {
		return head + text
	}
	return s.withLessons(head+text, budget)
}

// terms returns the sections that say what is wanted, and what has been settled.
func (s *State) terms(u usersHalf, forAuditor bool) []section {
	return slices.Concat(
		[]section{
			s.objective(u),
			{title: "Constraints", entries: lines(digest.Standing, append(s.instructionFiles(), s.constraints()...)...), share: 10, rest: restInTask},
			{title: "Requirements", entries: lines(digest.Rule, s.requirements()...), share: 4, rest: restInTask},
		},
		u.sections(s.digest(), forAuditor),
		[]section{s.sealedSection("Verified"), s.decisionsSection()},
	)
}

func (s *State) sealedSection(title string) section {
	return section{title: title, entries: topLines(digest.Statement, keepLast, s.sealedSteps()), share: 6, keep: keepLast, rest: restInTask}
}

func (s *State) decisionsSection() section {
	return section{title: "Decisions", entries: lines(digest.Decision, s.decisions()...), share: 6, keep: keepLast, rest: restInTask}
}

func (s *State) failuresSection(title string) section {
	return section{title: title, entries: topLines(digest.Decision, keepFirst, s.failures()), share: 7, rest: restInTask}
}

func (s *State) stepsSection(title string) section {
	return section{title: title, entries: topLines(digest.Statement, keepFirst, s.unsealedSteps()), share: 5, rest: restInTask}
}

func (s *State) risksSection(title string) section {
	return section{title: title, entries: topLines(digest.Decision, keepFirst, append(s.risks(), s.inbox()...)), share: 3, rest: restInTask}
}

func (s *State) commitsSection() section {
	entries := topLines(digest.Context, keepFirst, s.branchAndCommits())
	return section{title: "Branch and commits", entries: entries, share: 3, rest: ": `git log`"}
}

func (s *State) nextSection(title string, u usersHalf) section {
	entries := lines(digest.Vital, oneLine(s.Task.Next))
	if s.Task.IsOpen() && len(s.Task.Steps) == 0 {
		entries = append(entries, u.latestRequest(s.digest())...)
	}
	return section{title: title, entries: entries, share: 25, priority: true, rest: restInTask}
}

// OtherBranchPacket returns the brief that replaces the packet when the worktree is on a
// different branch from the task's.
func OtherBranchPacket(s State) string {
	return fmt.Sprintf("# stepseal: no task for this branch\n\n"+
		"The branch changed from %s to %s, so the brief of task %s is left out. The user can:\n"+
		"- begin a new task here, with a first prompt or `stepseal task create`;\n"+
		"- carry on with that task on this branch, with `stepseal task use %[3]s`.\n",
		view.BranchName(s.Drift.WasBranch), view.BranchName(s.Drift.Branch), s.Task.ID)
}

// NoTaskPacket is the brief before there is a task.
const NoTaskPacket = "# stepseal: no task yet\n\nThe user's first prompt will make one, so just do as they ask. " +
	"If they want a plan with checked steps, use the stepseal MCP tool propose_task.\n"

func (s *State) changesTitle() string {
	return fmt.Sprintf("Changed since checkpoint %s (not verified)", s.Drift.Accepted)
}

func (s *State) instructionFiles() []string {
	if len(s.UnreadInstructions) == 0 {
		return nil
	}
	return []string{bullet("read %s first: project instructions that your harness does not load", view.CodeSpans(s.UnreadInstructions))}
}
