package control

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
)

// cleaner makes text safe to store.
type cleaner struct{ *redact.Redactor }

func (call *Call) cleaner(secrets ...string) cleaner {
	return cleaner{redact.New(call.Env).With(secrets)}
}

func (c cleaner) clean(text string) string { return c.String(redact.Plain(text)) }

// worded is an op, or a part of one, that carries text from outside.
type worded interface {
	Texts() []*string
	Commands() []string
}

// vet redacts an op's text in place, and refuses a command that could not be
// run or stored as it stands.
func (call *Call) vet(c *contract.Contract, op worded) error {
	secrets := c.Scope.Secrets
	switch op := op.(type) {
	case *contract.Create:
		secrets = op.Scope.Secrets
	case *contract.AddPlan:
		secrets = slices.Concat(secrets, op.Scope.Secrets)
	case *contract.Edit:
		secrets = slices.Concat(secrets, op.Add.Scope.Secrets)
	}
	cleaner := call.cleaner(secrets...)
	if slices.ContainsFunc(secrets[len(c.Scope.Secrets):], cleaner.Certain) {
		return contract.ErrSecretValue
	}
	for _, text := range op.Texts() {
		if err := contract.Bounded(*text); err != nil {
			return err
		}
		*text = strings.TrimSpace(cleaner.clean(*text))
	}
	for _, command := range op.Commands() {
		if err := cleaner.vetCommand(command); err != nil {
			return err
		}
	}
	return nil
}

func (c cleaner) vetCommand(command string) error {
	if err := contract.Bounded(command); err != nil {
		return err
	}
	if c.Certain(command) {
		return fault.New(fault.Usage, "a check holds a secret, which would be stored with the task").
			Try("export it, and write its variable in the check instead, like '$API_TOKEN'")
	}
	if redact.Plain(command) != command {
		return fault.New(fault.Usage, "the check %q holds control characters, which could hide what it does", command).
			Try("write it as plain text")
	}
	return shell.Valid(command)
}
