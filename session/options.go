package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/harness/cmdline"
)

// TypedOptions holds the options that the user last typed for each harness, by its name.
// A session hands them to the one that takes over from it.
type TypedOptions map[string][]cmdline.Option

// With returns a copy in which a harness has these options.
func (t TypedOptions) With(harness string, options []cmdline.Option) TypedOptions {
	next := TypedOptions{}
	maps.Copy(next, t)
	next[harness] = options
	return next
}

// Args returns a harness's options as arguments.
func (t TypedOptions) Args(harness string) []string {
	var args []string
	for _, option := range t[harness] {
		args = append(args, option.Words...)
	}
	return args
}

// secretOption matches the name of an option whose value is a secret, whatever it looks like.
var secretOption = lazy.Regexp(`(?i)(key|token|secret|password)$`)

// withoutSecrets returns a copy that may be stored. An option that holds a secret keeps only its name.
func (t TypedOptions) withoutSecrets(cleaner control.Cleaner) TypedOptions {
	safe := TypedOptions{}
	for harness, options := range t {
		for _, option := range options {
			text := strings.Join(option.Words, " ")
			if secretOption().MatchString(option.Name) || cleaner.Clean(text) != redact.Plain(text) {
				option.Words = nil
			}
			safe[harness] = append(safe[harness], option)
		}
	}
	return safe
}

// unstored names the options that a crash lost, because they held secrets.
func (t TypedOptions) unstored() []string {
	var names []string
	for _, options := range t {
		for _, option := range options {
			if len(option.Words) == 0 {
				names = append(names, option.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
