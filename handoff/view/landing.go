package view

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Checkout is one of the repository's worktrees.
type Checkout struct {
	Name   string           `json:"name"`
	Path   string           `json:"path"`
	Branch string           `json:"branch"` // empty if HEAD is detached
	Task   *contract.TaskID `json:"task"`   // its current task, if it has one
	Title  string           `json:"title,omitempty"`
	Target string           `json:"target,omitempty"` // the branch that it was made to land in
	Port   int              `json:"port,omitempty"`
	Main   bool             `json:"main"`
	// Missing says that git still lists the worktree, although its folder is gone.
	Missing bool `json:"missing,omitempty"`
}

// RemovedCheckout is what removing a worktree did, or would do.
type RemovedCheckout struct {
	Checkout
	// Unique describes the work that exists nowhere else. Only a forced removal has any.
	Unique []string `json:"unique"`
	// SavedIn is the folder that has copies of the files that git did not have.
	SavedIn string `json:"saved_in,omitempty"`
	// Unsaved lists the ignored files and folders that were too large to keep.
	Unsaved []string `json:"unsaved"`
	// KeptBranch is the branch that stays, if one does.
	KeptBranch string `json:"kept_branch,omitempty"`
	// MainPath is the root of the main worktree.
	MainPath string `json:"main_path"`
}

// Notes says in sentences what outlives the worktree, and what does not.
func (r *RemovedCheckout) Notes() []string {
	var notes []string
	if r.KeptBranch != "" {
		notes = append(notes, "The branch "+r.KeptBranch+" stays.")
	}
	if r.SavedIn != "" {
		notes = append(notes, "The files that git did not have are kept in "+r.SavedIn+", until `stepseal gc` finds them old.")
	}
	if len(r.Unsaved) > 0 {
		notes = append(notes, "Ignored, and too large to keep: "+PathList(r.Unsaved)+".")
	}
	return notes
}

// Commit is a commit of the user's. Its id is empty until it has been made.
type Commit struct {
	ID      string           `json:"id"`
	Subject string           `json:"subject"`
	Step    *contract.StepID `json:"step"` // null unless it is the commit of one step's seal
}

func (c Commit) String() string {
	const shortID = 7
	if c.ID == "" {
		return fmt.Sprintf("%-*s  %s", shortID, "new", c.Subject)
	}
	return c.ID[:shortID] + "  " + c.Subject
}

// Committed is the result of committing a task's seals.
type Committed struct {
	Task    contract.TaskID `json:"task"`
	Branch  string          `json:"branch"`
	Commits []Commit        `json:"commits"`
	// LeftOut lists the files that still have uncommitted changes afterwards.
	LeftOut []contract.Path `json:"left_out"`
	Remarks []string        `json:"remarks"`
	DryRun  bool            `json:"dry_run"`
}

// Notes returns the remarks as sentences, after one on the files that are left out.
func (c *Committed) Notes() []string {
	var notes []string
	if len(c.LeftOut) > 0 {
		notes = append(notes, "Left uncommitted, as no part of a seal: "+PathList(c.LeftOut)+".")
	}
	return append(notes, c.Remarks...)
}

// PathList names the first few of some files, and counts the rest.
func PathList[P ~string](paths []P) string {
	files := make([]contract.FileVersion, len(paths))
	for i, path := range paths {
		files[i].Path = contract.Path(path)
	}
	return contract.FileNames(files)
}

// Landed is the result of landing a task. Its commits are those that the target gains.
type Landed struct {
	Committed
	Into     string `json:"into"`
	Worktree string `json:"worktree"` // the root of the task's worktree
	// Moved says that the target was moved.
	Moved bool `json:"moved"`
	// Complete says that the task was open with every step sealed and no work left, and Finished that the landing ended it.
	Complete bool `json:"complete"`
	Finished bool `json:"finished"`
	// Checks lists the commands that must pass on the merged tree.
	Checks []string `json:"checks"`

	// Stopped says why the landing stopped, for a failed check, a conflict or work that waits for a person. The fields below give the details.
	Stopped   *fault.Error    `json:"error,omitempty"`
	Conflicts []contract.Path `json:"conflicts"`
	// Broke is the task that had landed before, and whose check no longer passes.
	Broke  contract.TaskID `json:"broke,omitempty"`
	Output string          `json:"output,omitempty"` // the end of the failing check's output
	// ForAgent is a message that hands the problem to the task's agent.
	ForAgent string `json:"for_agent,omitempty"`
}

// PullRequest is a task as a pull request.
type PullRequest struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// FromPrompt says that the title and the objective are words of the user's prompt.
	FromPrompt bool `json:"objective_is_prompt"`
	// StepsFromPrompts says that a turn was sealed as a step, which is named after its prompt.
	StepsFromPrompts bool `json:"steps_are_prompts"`
}

// Warning says which parts are the user's own prompts. It returns "" if none is.
func (p *PullRequest) Warning() string {
	switch {
	case p.FromPrompt && p.StepsFromPrompts:
		return "The title, the objective and the titles of steps below are your own prompts."
	case p.FromPrompt:
		return "The title and the objective below are your own prompt."
	case p.StepsFromPrompts:
		return "The titles of steps below are your own prompts."
	}
	return ""
}

// Proposed is a pull request that was opened, or all that would leave the machine for one.
// Its commits are those that the remote is not known to have.
type Proposed struct {
	Committed
	PullRequest
	Remote string `json:"remote"`
	Into   string `json:"into"`
	// Head is the branch as gh names it. Upstream is the repository that gets the pull request, if Remote is a fork of it.
	Head     string `json:"head"`
	Upstream string `json:"upstream,omitempty"`
	// Fingerprint identifies what would leave, so that a request can insist on what the user was shown.
	Fingerprint string `json:"fingerprint"`
	URL         string `json:"url,omitempty"`
	// Existed says that the branch already had a pull request, whose text was left as it is.
	Existed bool `json:"existed,omitempty"`
}

// Manifest lists what would leave the machine, line by line.
func (p *Proposed) Manifest() []string {
	var lines []string
	if warning := p.Warning(); warning != "" {
		lines = append(lines, warning, "")
	}
	lines = append(lines, fmt.Sprintf("Push %s to %s, with %s:", p.Branch, p.Remote, contract.Count(len(p.Commits), "commit")))
	for _, commit := range p.Commits {
		lines = append(lines, "  "+commit.String())
	}
	lines = append(lines, p.Notes()...)
	into := p.Into
	if p.Upstream != "" {
		into += " of " + p.Upstream
	}
	lines = append(lines, "", fmt.Sprintf("Open a pull request into %s: %s", into, p.Title), "")
	for line := range strings.Lines(p.Body) {
		lines = append(lines, strings.TrimRight("  "+line, " \n"))
	}
	return lines
}

// Outcome says in a sentence what became of the pull request.
func (p *Proposed) Outcome() string {
	if p.Existed {
		return strings.TrimSpace(fmt.Sprintf("Pushed %s. It already had a pull request, whose text is unchanged. %s", p.Branch, p.URL))
	}
	return strings.TrimSpace(fmt.Sprintf("Pushed %s, and opened a pull request. %s", p.Branch, p.URL))
}
