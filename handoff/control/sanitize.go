package control

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/forgotten"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
)

// Cleaner makes text safe to store and to show.
type Cleaner struct {
	redactor  *redact.Redactor
	forgotten *forgotten.List
}

// Cleaner returns a cleaner that knows the caller's environment, the worktree's
// .env files, and the variables that a task names as secrets.
func (call *Call) Cleaner(c *contract.Contract) Cleaner { return call.cleanerFor(c.Scope.Secrets) }

func (call *Call) cleanerFor(secretNames []string) Cleaner {
	redactor := redact.New(call.Env)
	if call.Worktree != nil {
		redactor = redactor.WithEnvFiles(call.Worktree.Root)
	}
	return Cleaner{redactor.WithSecretVars(secretNames), call.Forgotten}
}

// Clean removes terminal escapes, forgotten texts and secrets from text.
func (c Cleaner) Clean(text string) string {
	return c.redactor.Redact(c.forgotten.Matcher().MaskText(redact.Plain(text)))
}

// ForQuotesOf returns a Cleaner for pieces of a text, which may have been cut in the middle of a secret.
func (c Cleaner) ForQuotesOf(text string) Cleaner {
	c.redactor = c.redactor.ForQuotesOf(redact.Plain(text))
	return c
}

// CheckCorrections refuses a correction whose command [Cleaner.CheckCommand] refuses.
func (c Cleaner) CheckCorrections(corrections []contract.Correction) error {
	for _, correction := range corrections {
		if correction.With == "" {
			continue
		}
		if err := c.CheckCommand(correction.With); err != nil {
			return err
		}
	}
	return nil
}

// CheckCommand refuses a command that could not be run or stored as it stands.
// A command cannot be redacted, because that would change what it does.
func (c Cleaner) CheckCommand(command string) error {
	if err := contract.CheckLength(command); err != nil {
		return err
	}
	if c.redactor.HasCertainSecret(command) || c.forgotten.Matcher().Holds([]byte(command)) {
		return fault.New(fault.Usage, "a check holds a secret, which would be stored with the task").
			Try("export it, and write its variable in the check instead, like '$API_TOKEN'")
	}
	if redact.Plain(command) != command {
		return fault.New(fault.Usage, "the check %q holds control characters, which could hide what it does", command).
			Try("write it as plain text")
	}
	return shell.Validate(command)
}

// Input is an op, or a part of one, that carries text from outside.
type Input interface {
	Texts() []*string
	Commands() []string
}

// Sanitize redacts an input's text in place, and checks its commands.
func (call *Call) Sanitize(c *contract.Contract, input Input) error {
	var newSecretNames []string
	switch op := input.(type) {
	case *contract.Create:
		newSecretNames = op.Scope.Secrets
	case *contract.AddPlan:
		newSecretNames = op.Scope.Secrets
	case *contract.Edit:
		newSecretNames = op.Add.Scope.Secrets
	}
	cleaner := call.cleanerFor(slices.Concat(c.Scope.Secrets, newSecretNames))
	if slices.ContainsFunc(newSecretNames, cleaner.redactor.HasCertainSecret) {
		return contract.ErrSecretValue
	}

	for _, text := range input.Texts() {
		if err := contract.CheckLength(*text); err != nil {
			return err
		}
		*text = strings.TrimSpace(cleaner.Clean(*text))
	}
	for _, command := range input.Commands() {
		if err := cleaner.CheckCommand(command); err != nil {
			return err
		}
	}
	return nil
}

// gap marks where the middle of a text was cut out.
const gap = " […] "

// Truncate keeps the two ends of a text that is longer than limit bytes. It is
// for text that cannot be refused, such as what a user typed to an agent.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	head := strings.ToValidUTF8(text[:half], "")
	tail := strings.ToValidUTF8(text[len(text)-half:], "")
	return head + gap + tail
}
