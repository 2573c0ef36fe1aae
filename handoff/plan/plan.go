// Package plan reads the plans that people already have: plans in Markdown, handoff
// notes, feature lists, Task Master's tasks and beads' issues.
//
// The format is recognized from the content, because several formats use the same
// file name. A broken or ambiguous file gives an error with the line, and no plan.
// Everything that a plan leaves out is listed. This package never runs a command.
//
// [Parse] passes the text to a markdownReader or a jsonReader, which adds items to
// a builder. The builder then selects and orders the items, and makes them steps.
//
// # Where to fix a misreading
//
// The reader of Markdown (markdown.go) works in these stages:
//
//  1. It cuts out the steps that are data (frontmatter.go, tags.go), and rewrites the
//     rest as standard Markdown (normalize.go, indent.go).
//  2. It parses that into blocks (blocks.go), and those into passages that know their
//     heading, number and role (document.go, numbering.go, roles.go, languages.go).
//  3. It lists the readings, which are the structures that could hold the steps
//     (readings.go, checklist.go, headings.go, lists.go, tables.go). note.go begins the
//     reading as a handoff note, and names its other files.
//  4. It scores the readings (signs.go, traits.go, score.go), and chooses one (choose.go).
//  5. It makes steps of that reading (steps.go), each with a title (titles.go), an id
//     (ids.go) and a status (boxes.go, marks.go, progress.go).
//  6. It finds the commands (mentions.go), judges each by its own words (effects.go,
//     vocabulary.go) and by the text around it (clues.go), and keeps the checks (checks.go).
//  7. It takes the task's terms from the text that is left (terms.go, parts.go).
//  8. It warns of doubtful steps (leftovers.go, notedoubts.go) and commands (doubts.go).
//
// If "stepseal import --dry-run --select READING" gives the right steps, the fault is in
// stage 4. If no reading gives them, it is in an earlier stage.
package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// MaxMiB is the size of the largest file to import.
const MaxMiB = 32

const (
	// maxDetail is how many bytes of its description a step keeps. The rest stays in the file.
	maxDetail = 4000
	// maxName is how many bytes are kept of a plan's title, a phase or an id.
	maxName = 200
)

// Options say how to read a file.
type Options struct {
	Name     string // the file's path, relative to the repository's root if it is inside
	Select   string // the one tag, epic or phase to import, or the name of a reading
	SkipDone bool
	// LastImport says how a file was last imported. It may be nil.
	LastImport func(source string) LastImport
	// ReadSibling reads another file in the plan's folder. It returns a
	// [fault.NotFound] error if there is no such file. It may be nil.
	ReadSibling func(name string) (string, error)
}

// Plan is what a file holds.
type Plan struct {
	contract.Import
	Format  string
	Skipped []view.SkippedLine
	// Warnings say why the steps may not be those that the file's author meant.
	Warnings []string
	// Unread says that most of the file is left out, where that casts no doubt on the steps.
	Unread string
	// Readings are the plausible ways to find the steps, including the one that was used.
	Readings []view.Reading
}

// item is a step while the file is being read.
type item struct {
	contract.ImportedStep
	groups    []string // the names by which Select finds it, in addition to its phase
	dependsOn []string // the keys of the items that the file says must come first
	// parent is the item that this one is nested in. A parent comes after its
	// children, and the children inherit the parent's dependencies.
	parent *item
	// omitReason says why the item does not become a step. Other items may still
	// refer to it.
	omitReason string
	isOptional bool // The plan can be finished without it.
}

// notSelected is the omitReason of items outside the selected part. They are
// reported together, not one by one.
const notSelected = "not selected"

func newItem(line int) *item {
	return &item{ImportedStep: contract.ImportedStep{Line: line, Status: contract.Pending}}
}

// name identifies the item in a message.
func (it *item) name() string { return strings.TrimSpace(it.Key + " " + excerpt(it.Title)) }

// builder collects one file's plan, whatever its format.
type builder struct {
	Options
	Plan
	items []*item
	// mentions are the commands that were found in the text, whether or not they became checks.
	mentions []mention
	// statedStatus is the status that the front matter gives the whole plan, if any.
	statedStatus string
	// selectApplied is true if the format's reader has already applied Select.
	selectApplied bool
	// readingWasGiven is true if Select or the last import settled how the file is read.
	readingWasGiven bool
	// selectedPart is the full name of the part that Select chose. It is empty if
	// that part is the file's default.
	selectedPart string
}

// Parse reads a plan from text that [textfile] has decoded.
func Parse(text string, opts Options) (Plan, error) {
	b := &builder{Options: opts}
	if strings.Contains(text, "\x1b") { // The text was copied from a terminal.
		text = redact.Plain(text)
	}
	text = stripOuterFence(text)
	if line, found := findMergeConflict(text); found {
		return Plan{}, b.errorAt(line, "the file has a merge conflict")
	}

	text, fields := cutFrontMatter(text)
	todos, err := b.readFrontMatter(fields)
	if err != nil {
		return Plan{}, err
	}
	start := indexJSON(text)
	if start >= 0 {
		err = jsonReader{b}.read(text, start)
	} else {
		err = markdownReader{b}.read(text, todos)
	}
	if err != nil {
		return Plan{}, err
	}

	if err := b.finish(); err != nil {
		return Plan{}, err
	}
	return b.Plan, nil
}

func (b *builder) errorAt(line int, format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "%s:%d: %s; nothing was imported", b.Name, line, fmt.Sprintf(format, args...)).
		Try("correct the file, and import it again")
}

func (b *builder) unknownFormatError() error {
	return fault.New(fault.Usage, "%s:1: this is not a plan that stepseal knows; nothing was imported", b.Name).
		Try("import a plan in Markdown, a note with Done, Now and Next, a feature_list.json, a prd.json, " +
			"Task Master's tasks.json or beads' issues.jsonl")
}

// skip records that something on a line of the file is not imported.
func (b *builder) skip(line int, format string, args ...any) {
	b.Skipped = append(b.Skipped, view.SkippedLine{Line: line, What: fmt.Sprintf(format, args...)})
}

func (b *builder) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

// setStatus translates any tool's word for a step's status. A step that the file
// calls done is only claimed, because stepseal has seen no evidence for it.
func (b *builder) setStatus(it *item, status string) {
	it.Status = contract.Pending
	switch strings.ReplaceAll(normalize(status), " ", "") {
	case "", "pending", "open", "todo", "notstarted", "new", "planned", "backlog", "ready", "deferred", "pinned",
		"fail", "failed", "failing", "false", "no", "0":
		return
	case "inprogress", "active", "doing", "started", "wip", "coding", "hooked":
		it.Status = contract.Active
	case "done", "completed", "complete", "closed", "finished", "pass", "passed", "passes", "passing", "verified",
		"true", "yes", "1", "claimed", "review", "inreview", "verifying", "readytotest", "awaitingconfirm":
		it.Status = contract.Claimed
	case "blocked":
		it.Status = contract.Blocked
	case "cancelled", "canceled", "dropped", "wontfix", "wontdo", "skipped", "tombstone", "deleted", "proposed":
		it.omitReason = "its status is " + normalize(status)
	default:
		b.skip(it.Line, "%s: its unknown status %q; it is imported as pending", it.name(), excerpt(status))
	}
}

// finish turns the items into steps, and fills in what the file did not say.
func (b *builder) finish() error {
	if err := b.applySelect(); err != nil {
		return err
	}
	kept := b.keptItems()
	if len(kept) > contract.MaxSteps {
		return b.errorAt(kept[contract.MaxSteps].Line, "the plan is over the limit of 5,000 steps").
			Try("import a part of it, with --select or --skip-done")
	}
	if len(kept)+len(b.Notes)+len(b.Requirements)+len(b.Criteria) == 0 && b.Objective == "" {
		return b.errorAt(1, "the plan has no step left to import").Try("add one to the file")
	}

	if err := b.resolveOrder(kept); err != nil {
		return err
	}
	isUnfinished := func(i int) bool { return kept[i].Status != contract.Claimed }
	for _, it := range kept {
		if it.Status == contract.Active && slices.ContainsFunc(it.After, isUnfinished) {
			it.Status = contract.Pending // The current work is in the steps that it waits for.
		}
		if err := b.addStep(it); err != nil {
			return err
		}
	}

	b.Source = b.Name
	b.Title = truncate(cmp.Or(b.Title, defaultTitle(b.Name)), maxName)
	if b.selectedPart != "" {
		b.Source += "#" + normalize(b.selectedPart)
		b.Title += ": " + truncate(b.selectedPart, maxName)
	}
	b.Objective = cmp.Or(b.Objective, "Carry out the plan in "+b.Name+".")
	slices.SortStableFunc(b.Skipped, func(x, y view.SkippedLine) int { return cmp.Compare(x.Line, y.Line) })
	return nil
}

// spareAmong returns a test for the optional items that are left out so that they hold up nothing.
// None is left out if optional items are all that there is.
func spareAmong(items []*item) func(*item) bool {
	hasRequired := slices.ContainsFunc(items, func(it *item) bool { return it.omitReason == "" && !it.isOptional })
	return func(it *item) bool { return it.isOptional && hasRequired && it.Status != contract.Claimed }
}

// keptItems returns the items that become steps, and records the others as skipped.
func (b *builder) keptItems() []*item {
	isSpare := spareAmong(b.items)
	var kept []*item
	for _, it := range b.items {
		if isSpare(it) {
			it.omitReason = cmp.Or(it.omitReason, "it is optional, and `--select optional` imports it")
		}
		if b.SkipDone && it.Status == contract.Claimed {
			it.omitReason = cmp.Or(it.omitReason, "it is marked as done")
		}
		if it.omitReason == "" {
			kept = append(kept, it)
		} else if it.omitReason != notSelected {
			b.skip(it.Line, "%s: %s", it.name(), it.omitReason)
		}
	}
	return kept
}

func (b *builder) addStep(it *item) error {
	if len(it.Title) > contract.MaxText {
		return b.errorAt(it.Line, "a step's title is over the limit of 64 KiB")
	}
	it.Detail = strings.TrimSpace(it.Detail)
	if len(it.Detail) > maxDetail {
		it.Detail = truncate(it.Detail, maxDetail) + "\nThe rest is in " + b.Name + "."
		b.skip(it.Line, "%s: its description after 4,000 bytes", it.name())
	}
	if it.FormerTitle == it.Title {
		it.FormerTitle = ""
	}
	it.Phase = truncate(it.Phase, maxName)
	it.Checks = b.validChecks(it)
	b.Steps = append(b.Steps, it.ImportedStep)
	return nil
}

// defaultTitle returns the file's name. For tasks.md, which says little, it returns
// the folder's name.
func defaultTitle(name string) string {
	dir := path.Base(path.Dir(name))
	if strings.EqualFold(path.Base(name), "tasks.md") && dir != "." && dir != "/" {
		return dir
	}
	return path.Base(name)
}
