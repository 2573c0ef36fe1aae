package view

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Pushed is what a push sends, or would send.
type Pushed struct {
	Task     contract.TaskID `json:"task"`
	UID      string          `json:"uid"`
	Title    string          `json:"title"`
	Version  int64           `json:"version"`
	Remote   string          `json:"remote"`
	Ref      string          `json:"ref"`
	DryRun   bool            `json:"dry_run"`
	UpToDate bool            `json:"up_to_date"` // the remote has all of it already

	Evidence    int                     `json:"evidence"`
	Prompts     int                     `json:"prompts"`
	FromPrompt  bool                    `json:"objective_is_prompt"`
	Checkpoints []contract.CheckpointID `json:"checkpoints"`
	Uncommitted []string                `json:"uncommitted"`
	// Earlier are files whose past content goes too, though it was never committed.
	Earlier []string `json:"earlier_files"`
	// Commits are the user's own that the remote lacks, each as id and subject.
	Commits []string           `json:"unpushed_commits"`
	Skipped []contract.Skipped `json:"skipped"`
}

// Manifest says what leaves the machine, and what stays.
func (p *Pushed) Manifest() []string {
	const most = 20
	lines := []string{
		fmt.Sprintf("This leaves the machine for %s, as %s:", p.Remote, p.Ref),
		fmt.Sprintf("  the contract of %s (%s), and its log of %s", p.Task, p.Title, contract.Count(int(p.Version), "change")),
	}
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(p.FromPrompt, "  your first prompt, which is the task's objective")
	add(p.Prompts > 0, "  %s of yours", contract.Count(p.Prompts, "prompt"))
	add(p.Evidence > 0, "  %s: commands and results, with no output", contract.Count(p.Evidence, "evidence record"))
	add(true, "  every file in checkpoints %s, and in the working tree", contract.Join(p.Checkpoints))
	for _, list := range []struct {
		noun, remark string
		entries      []string
	}{
		{"uncommitted file", "", p.Uncommitted},
		{"file", " as checkpointed earlier, and since changed, deleted or ignored", p.Earlier},
		{"unpushed commit", "", p.Commits},
	} {
		n := len(list.entries)
		add(n > 0, "  %s%s:", contract.Count(n, list.noun), list.remark)
		for _, entry := range list.entries[:min(n, most)] {
			add(true, "    %s", entry)
		}
		add(n > most, "    and %d more, which --json lists", n-most)
	}
	add(len(p.Skipped) > 0, "Left out: %s.", SkippedText(p.Skipped))
	add(p.Prompts == 0, "Your prompts stay here, as do check output, native sessions and credentials.")
	add(p.Prompts > 0, "Check output, native sessions and credentials stay here.")
	return lines
}

// Pulled is a task after a pull. In JSON the task's fields stand beside these.
type Pulled struct {
	Task
	Remote   string `json:"remote"`
	UpToDate bool   `json:"up_to_date"`
	Taken    int    `json:"changes_taken"`
	// Replayed are the changes made here that now follow those, and Lapsed the
	// ones that no longer applied. The log keeps both.
	Replayed []string `json:"replayed"`
	Lapsed   []string `json:"lapsed"`
	// Renumbered are the steps added here whose ids the sender had used.
	Renumbered []string `json:"renumbered"`
	Drift      Drift    `json:"drift"`
	// Checkpoint is the sender's latest. Restorable are the files that taking
	// its work would change here.
	Checkpoint contract.CheckpointID `json:"checkpoint"`
	Restorable []File                `json:"restorable"`
	// Ahead is the sender's HEAD, if it has commits that this HEAD lacks.
	Ahead    string  `json:"ahead,omitempty"`
	Restored *Merged `json:"restored,omitempty"`
	// Others are the remote's other open tasks, each as id and title.
	Others []string `json:"others"`
}

// Merged is the result of taking a pulled task's files into the working tree.
type Merged struct {
	Saved     contract.CheckpointID `json:"saved"` // restore this to undo
	Files     []File                `json:"files"`
	Conflicts []contract.Path       `json:"conflicts"` // they hold conflict markers
}
