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

	Evidence     int                     `json:"evidence"`
	Prompts      int                     `json:"prompts"`
	OtherEntries int                     `json:"other_entries"` // of the record, besides the prompts
	FromPrompt   bool                    `json:"objective_is_prompt"`
	Checkpoints  []contract.CheckpointID `json:"checkpoints"`
	Uncommitted  []string                `json:"uncommitted"`
	// EarlierFiles lists the files whose older content is sent too, although it was never committed.
	EarlierFiles []string `json:"earlier_files"`
	// Commits lists the user's commits that the remote lacks, each as an id and a subject.
	Commits []string               `json:"unpushed_commits"`
	Skipped []contract.SkippedFile `json:"skipped"`
}

// Manifest describes, line by line, what the push sends and what it leaves out.
func (p *Pushed) Manifest() []string {
	const maxEntries = 20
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
	add(p.OtherEntries > 0, "  %d more of the record's entries: answers, plans, replies, and commands with no output", p.OtherEntries)
	add(p.Evidence > 0, "  %s: commands and results, with no output", contract.Count(p.Evidence, "evidence record"))
	add(true, "  every file in checkpoints %s, and in the working tree", contract.Join(p.Checkpoints))

	lists := []struct {
		noun, remark string
		entries      []string
	}{
		{"uncommitted file", "", p.Uncommitted},
		{"file", " as checkpointed earlier, and since changed, deleted or ignored", p.EarlierFiles},
		{"unpushed commit", "", p.Commits},
	}
	for _, list := range lists {
		n := len(list.entries)
		add(n > 0, "  %s%s:", contract.Count(n, list.noun), list.remark)
		for _, entry := range list.entries[:min(n, maxEntries)] {
			add(true, "    %s", entry)
		}
		add(n > maxEntries, "    and %d more, which --json lists", n-maxEntries)
	}

	add(len(p.Skipped) > 0, "Left out: %s.", SkippedText(p.Skipped))
	add(p.Prompts+p.OtherEntries == 0, "Your prompts stay here, as do check output, native sessions and credentials.")
	add(p.Prompts+p.OtherEntries > 0, "Check output, native sessions and credentials stay here.")
	return lines
}

// Pulled is a task after a pull. In JSON the task's fields are at the same level as the others.
type Pulled struct {
	Task
	Remote        string `json:"remote"`
	UpToDate      bool   `json:"up_to_date"`
	PulledChanges int    `json:"changes_taken"`
	// Replayed lists the local changes that were applied again after the pulled ones.
	Replayed []string `json:"replayed"`
	// Skipped lists the local changes that no longer applied. They stay in the log.
	Skipped []string `json:"lapsed"`
	// Renumbered lists the local steps that got new ids because the sender had used theirs.
	Renumbered []string `json:"renumbered"`
	Drift      Drift    `json:"drift"`
	// Checkpoint is the sender's latest checkpoint.
	Checkpoint contract.CheckpointID `json:"checkpoint"`
	// Restorable lists the local files that would change if that checkpoint's work were taken.
	Restorable []File `json:"restorable"`
	// Ahead is the sender's HEAD, if it has commits that this HEAD lacks.
	Ahead    string  `json:"ahead,omitempty"`
	Restored *Merged `json:"restored,omitempty"`
	// OtherTasks lists the remote's other open tasks, each as an id and a title.
	OtherTasks []string `json:"others"`
}

// Merged is the result of taking a pulled task's files into the working tree.
type Merged struct {
	Saved     contract.CheckpointID `json:"saved"` // restore this to undo
	Files     []File                `json:"files"`
	Conflicts []contract.Path       `json:"conflicts"` // they hold conflict markers
}
