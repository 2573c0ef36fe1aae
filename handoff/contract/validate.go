package contract

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stepseal/stepseal/handoff/fault"
)

// These are the limits of a contract. MaxText and MaxBytes are in bytes.
const (
	MaxText    = 64 << 10
	MaxSteps   = 5000
	MaxBytes   = 8 << 20
	MaxRetries = 10
)

func validateEach(list []string, valid func(string) error) error {
	for _, v := range list {
		if err := valid(v); err != nil {
			return err
		}
	}
	return nil
}

// CheckLength returns an error if the text is longer than MaxText.
func CheckLength(text string) error {
	if len(text) > MaxText {
		return fault.New(fault.Usage, "a text of %d bytes is over the limit of 64 KiB", len(text)).
			Try("put the detail in a file, and name the file")
	}
	return nil
}

func requireText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return fault.New(fault.Usage, "the %s is empty", what).Try("give the %s some text", what)
	}
	return CheckLength(text)
}

func nonEmpty(what string) func(string) error {
	return func(text string) error { return requireText(what, text) }
}

// noControlChars returns a validator for a value that is stored exactly as given,
// and so must not hold control characters.
func noControlChars(what string) func(string) error {
	return func(text string) error {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fault.New(fault.Usage, "the %s %q holds a control character", what, text).
				Try("write it on one line, as plain text")
		}
		return requireText(what, text)
	}
}

func validateGlob(glob string) error {
	if err := noControlChars("glob")(glob); err != nil {
		return err
	}
	if strings.HasPrefix(glob, "!") {
		return fault.New(fault.Usage, "a glob cannot be negated, as %q is", glob).
			Try(`name the files to include; write \! for a name that begins with !`)
	}
	firstPart, _, _ := strings.Cut(path.Clean(glob), "/")
	if firstPart == ".." || !doublestar.ValidatePattern(glob) {
		return fault.New(fault.Usage, "%q is not a valid glob", glob).
			Try("write it from the repository's root, like 'src/**/*.go'")
	}
	return nil
}

// ErrSecretValue is the error for an invalid secret name. It does not quote the
// name, which may be the secret itself.
var ErrSecretValue = fault.New(fault.Usage, "a secret is named by its variable, never by its value").
	Try("write it like --secret API_TOKEN")

func validateSecretName(name string) error {
	isInvalid := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || strings.ContainsFunc(name, isInvalid) {
		return ErrSecretValue
	}
	return CheckLength(name)
}

func (p *Plan) validate() error {
	for _, r := range p.Requirements {
		if err := cmp.Or(requireText("requirement", r.Text), CheckLength(r.Check)); err != nil {
			return err
		}
	}
	for _, s := range p.Steps {
		if err := s.validate(); err != nil {
			return err
		}
	}
	return cmp.Or(
		CheckLength(p.Title), CheckLength(p.Objective),
		validateEach(p.Constraints, nonEmpty("constraint")),
		validateEach(p.Commands(), nonEmpty("check")),
		validateEach(slices.Concat(p.Scope.Files, p.Scope.Granted, p.Scope.Protect), validateGlob),
		validateEach(p.Scope.Deny, noControlChars("denied command")),
		validateEach(p.Scope.Secrets, validateSecretName),
	)
}

func (s *StepSpec) validate() error {
	switch {
	case s.Risk != "" && s.Risk != "low" && s.Risk != "high":
		return fault.New(fault.Usage, "%q is not a risk", s.Risk).Try("use low or high")
	case s.Timeout < 0:
		return fault.New(fault.Usage, "the timeout is negative").Try("write it like 90s or 10m")
	case s.Retries < 0 || s.Retries > MaxRetries:
		return fault.New(fault.Usage, "%d retries is out of range", s.Retries).Try("choose from 0 to %d", MaxRetries)
	case s.ExpectFail != "" && len(s.Checks) == 0:
		return fault.New(fault.Usage, "a step with no check cannot be expected to fail").Try("add --check")
	case s.Report != "" && len(s.Checks) == 0:
		return fault.New(fault.Usage, "a step with no check writes no report").Try("add --check, or give --report ''")
	}
	if path.IsAbs(s.Report) {
		return fault.New(fault.Usage, "the report %q is outside the worktree", s.Report).Try("write it from the repository's root, like build/junit.xml")
	}
	if s.Report != "" {
		if err := validateGlob(s.Report); err != nil {
			return err
		}
	}
	if s.ExpectFail != "" {
		if err := noControlChars("expected failure")(s.ExpectFail); err != nil {
			return err
		}
		if _, err := regexp.Compile(s.ExpectFail); err != nil {
			return fault.New(fault.Usage, "the expected failure is not a regular expression: %v", err).
				Try("escape its special characters")
		}
	}
	return cmp.Or(
		requireText("step's title", s.Title), CheckLength(s.Phase),
		validateEach(s.Checks, nonEmpty("check")),
		validateEach(slices.Concat(s.Scope, s.Watch, s.ChangesTests), validateGlob),
	)
}

// validateOrder returns an error if s depends on an unknown step, or on itself
// through any chain of steps.
func validateOrder(c *Contract, s *Step) error {
	seen := map[StepID]bool{}
	existing := int(s.ID) <= len(c.Steps) // Nothing can lead back to a new step.
	for queue := slices.Clone(s.After); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id == s.ID {
			return fault.New(fault.Usage, "step %s would come after itself", s.ID).Try("check the steps given to --after")
		}
		before, err := c.Step(id)
		if err != nil {
			return err
		}
		if existing && !seen[id] {
			seen[id] = true
			queue = append(queue, before.After...)
		}
	}
	return nil
}

func (n *NoteSpec) validate() error {
	if !slices.Contains([]NoteKind{Decision, Failure, Blocker, Risk}, n.Kind) {
		return fault.New(fault.Usage, "%q is not a kind of note", n.Kind).Try("use decision, failure, blocker or risk")
	}
	if n.Revalidate != "" {
		if _, err := time.Parse(time.DateOnly, n.Revalidate); err != nil {
			return fault.New(fault.Usage, "%q is not a date", n.Revalidate).Try("write it as YYYY-MM-DD")
		}
	}
	return cmp.Or(requireText("note", n.Text), CheckLength(n.Why), validateEach(n.Paths, validateGlob))
}

func (op *RequestApproval) validate() error {
	switch {
	case !slices.Contains([]ItemKind{ItemScope, ItemDestructive, ItemProduction, ItemMigration}, op.Kind):
		return fault.New(fault.Usage, "%q is not a kind of approval", op.Kind).
			Try("use scope, destructive, production or migration")
	case (op.Kind == ItemScope) != (len(op.Globs) > 0):
		return fault.New(fault.Usage, "a request for wider scope, and no other, lists paths").Try("give paths with the kind scope")
	case op.Kind == ItemScope && op.Command != "":
		return fault.New(fault.Usage, "a request for wider scope cannot carry a command").Try("ask for the command by itself")
	}
	return cmp.Or(requireText("reason", op.Text), CheckLength(op.Command), validateEach(op.Globs, validateGlob))
}
