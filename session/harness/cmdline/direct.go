package cmdline

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// printsAndExits matches the description of an option that opens no conversation.
var printsAndExits = lazy.Regexp(`\b(and|then) exits?\b`)

// Direct returns the whole command to run if args ask for something other than a conversation
// in this terminal, such as `claude daemon status`. Otherwise it returns nil.
func (c CLI) Direct(ctx context.Context, args []string) []string {
	if c.Info.IsPassthrough == nil {
		return nil
	}
	if c.Info.IsPassthrough(args) {
		return c.withArgs(help{}.with(c.Info.Grammar), args)
	}
	mayBeCommand := func(word string) bool { return isOption(word) || commandName().MatchString(word) }
	if !slices.ContainsFunc(args, mayBeCommand) {
		return nil // A prompt alone is not worth the wait for the help.
	}

	listed, hasHelp := c.readHelp(ctx)
	h := listed.with(c.Info.Grammar)
	options, verb := h.parse(args)
	switch {
	case slices.ContainsFunc(options, typedOption.opensNoConversation):
		return c.withArgs(h, args)
	case !hasHelp || !commandName().MatchString(verb) || slices.Contains(c.Info.ConversationCommands, verb):
		return nil
	case slices.Contains(h.commands, verb):
		return c.withArgs(h, args)
	}

	// A command that the help hides still has a help of its own, where a prompt gets the program's.
	// Such a command may be recognised only as the first argument.
	if own, ok := c.readHelp(ctx, verb); ok && !own.listsTheSame(listed) {
		launcher, _ := c.split()
		return slices.Concat(launcher, args)
	}
	return nil
}

func (o typedOption) opensNoConversation() bool {
	return strings.HasPrefix(o.name, "--list-") || printsAndExits().MatchString(o.description)
}

// withArgs adds args to the configured command. It leaves out configured arguments
// that end in a list, which would swallow the user's command.
func (c CLI) withArgs(h help, args []string) []string {
	launcher, configuredArgs := c.split()
	_, verb := h.parse(args)
	if _, seen := h.parse(slices.Concat(configuredArgs, args)); seen == "" && verb != "" {
		return slices.Concat(launcher, args)
	}
	return slices.Concat(c.Command, args)
}
