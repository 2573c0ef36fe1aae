package profile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// headless says how the harness does one job with nobody at its terminal. It implements [harness.Headless].
type headless struct {
	Args     []string `toml:"args"`
	Write    []string `toml:"write"`
	ReadOnly []string `toml:"read_only"`
	Model    []string `toml:"model"`
	Resume   []string `toml:"resume"`
	// Without lists the options of the user's configured command that would contradict a job's own.
	Without []string `toml:"without"`

	Variables []string   `toml:"variables"`
	Writable  []string   `toml:"writable"`
	Lines     []lineRule `toml:"lines"`

	// These come from other parts of the profile.
	program      string
	modelOptions []string
}

// lineRule says what a line of output tells. Every rule that matches applies.
type lineRule struct {
	When     condition `toml:"when"`
	Session  field     `toml:"session"`
	Answer   field     `toml:"answer"`
	Finished bool      `toml:"finished"`
	Failure  field     `toml:"failure"`
	Status   field     `toml:"status"`

	// These are added up over the lines.
	spentFields
}

// Needs implements [harness.Headless].
func (h headless) Needs(environ []string, _ string) harness.Needs {
	needs := harness.Needs{
		Variables: slices.Clone(h.Variables),
		Unpriced:  !slices.ContainsFunc(h.Lines, func(rule lineRule) bool { return rule.Dollars != "" }),
	}
	for _, folder := range expandPaths(environ, h.Writable) {
		needs.Writable = append(needs.Writable, strings.TrimSuffix(folder, "/")+"/")
	}
	return needs
}

// PlanJob implements [harness.Headless].
func (h headless) PlanJob(job harness.Job) (harness.Launch, error) {
	args := slices.Concat(h.Args, h.Write)
	if job.ReadOnly && len(h.ReadOnly) == 0 {
		return harness.Launch{}, errors.New("its profile has no headless.read_only, so it cannot plan or audit")
	}
	if job.ReadOnly {
		args = slices.Concat(h.Args, h.ReadOnly)
	}
	replaced := h.Without
	if job.Model != "" {
		args = append(args, h.Model...)
		replaced = slices.Concat(replaced, h.modelOptions)
	}
	if job.Session != "" {
		args = append(args, h.Resume...)
	}
	placeholders := strings.NewReplacer("{run}", job.RunDir, "{packet}", job.Packet, "{model}", job.Model, "{session}", job.Session)
	command := argv.Grammar{Optional: replaced}.Without(job.Command, h.program, replaced...)
	return harness.Launch{Argv: slices.Concat(command, replaceAll(placeholders, args))}, nil
}

// ParseLine implements [harness.Headless].
func (h headless) ParseLine(data []byte, r *harness.Report) {
	var line object
	if !jsonl.Unmarshal(data, &line) {
		return
	}
	for _, rule := range h.Lines {
		if rule.When.holds(line) {
			rule.apply(line, r)
		}
	}
}

func (rule lineRule) apply(line object, r *harness.Report) {
	r.Session = cmp.Or(rule.Session.text(line), r.Session)
	r.Finished = r.Finished || rule.Finished
	if answer := rule.Answer.text(line); answer != "" {
		r.Answer = answer
		r.NoteResponse()
	}

	used := rule.tokens(line)
	dollars := rule.Dollars.amount(line)
	if used != (harness.Tokens{}) || dollars > 0 {
		r.AddUsage(used, dollars)
		r.NoteResponse()
	}

	if failure := rule.Failure.text(line); failure != "" {
		r.FailWithStatus(rule.Status.count(line), failure)
	}
}
