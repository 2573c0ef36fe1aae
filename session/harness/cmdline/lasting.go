package cmdline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Option is one option that a user typed, ready to be given again.
type Option struct {
	Name  string   `json:"name"` // its long name, if it has one
	Words []string `json:"words"`
}

// oneTimeOptions say what to do first, or choose a conversation or a folder, so they apply to one launch.
// Harnesses agree on these names, and the help of each says which short ones stand for the long ones.
var oneTimeOptions = []string{
	"--prompt", "--prompt-interactive", "--interactive", "--image", "--file",
	"--continue", "--resume", "--last", "--all", "--include-non-interactive", "--session", "--session-id", "--session-file",
	"--fork", "--fork-session", "--from-pr", "--teleport", "--name", "--connect", "--cloud-fork",
	"--worktree", "--cd", "-C",
}

// Lasting returns the options in args that should apply to later launches too. dir is where they were typed.
func (c CLI) Lasting(ctx context.Context, args []string, dir string) []Option {
	if c.Info.IsPassthrough == nil || !slices.ContainsFunc(args, isOption) {
		return nil // Nothing is known about the command line of a plain command.
	}
	listed, _ := c.readHelp(ctx)
	typed, _ := listed.with(c.Info.Grammar).parse(args)
	var options []Option
	for _, o := range typed {
		name := o.longName()
		// A short option that the help does not explain may well choose a conversation.
		isUnderstood := strings.HasPrefix(name, "--") || o.description != ""
		if isUnderstood && !o.isOneOf(oneTimeOptions) {
			options = append(options, Option{Name: name, Words: c.spell(o, dir)})
		}
	}
	return options
}

func (o typedOption) longName() string {
	for _, name := range slices.Concat([]string{o.name}, o.names) {
		if strings.HasPrefix(name, "--") {
			return name
		}
	}
	return o.name
}

// spell writes an option so that the adapter does not take a value for the prompt, even if the option is new to it.
func (c CLI) spell(o typedOption, dir string) []string {
	name := o.longName()
	if len(o.values) == 0 {
		return []string{name}
	}
	known, _ := help{}.with(c.Info.Grammar).find(name)
	var words []string
	for _, value := range o.values {
		value = absoluteIfPath(value, dir)
		if known.takes == noValue || isOption(value) {
			words = append(words, name+"="+value)
		} else {
			words = append(words, name, value)
		}
	}
	return words
}

// absoluteIfPath keeps a file's name valid for a launch in another folder. A bare word is left alone,
// because it may name a model or an agent as well as a folder.
func absoluteIfPath(value, dir string) string {
	if filepath.IsAbs(value) || !strings.ContainsAny(value, "./") {
		return value
	}
	path := filepath.Join(dir, value)
	if _, err := os.Stat(path); err != nil {
		return value
	}
	return path
}
