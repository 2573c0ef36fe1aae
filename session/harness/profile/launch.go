package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// launch says how to start a conversation.
type launch struct {
	Args  []string          `toml:"args"`
	Env   map[string]string `toml:"env"`
	Files []file            `toml:"files"`

	Model  optionalArgs `toml:"model"`
	Resume optionalArgs `toml:"resume"`
	Prompt optionalArgs `toml:"prompt"`

	Passthrough passthrough `toml:"passthrough"`
	// HooksOff lists the options with which the harness runs no hooks.
	HooksOff []string `toml:"hooks_off"`
}

// optionalArgs are added when stepseal has a value for them, unless the user gave an option that decides the same thing.
type optionalArgs struct {
	Args   []string `toml:"args"`
	Unless []string `toml:"unless"`
}

func (o optionalArgs) forValue(value string, line argv.Line) []string {
	if value == "" || line.Has(o.Unless...) {
		return nil
	}
	return o.Args
}

// passthrough says which command lines ask for something other than a conversation.
type passthrough struct {
	Options []string `toml:"options"`
	// Operands is true if any word that is not an option or its value does, such as a subcommand.
	Operands bool `toml:"operands"`
	// Switches are the options that take no value. Any other is assumed to take the words after it.
	Switches []string `toml:"switches"`
}

// file is written to the launch's private folder.
type file struct {
	Path    string `toml:"path"`
	Content string `toml:"content"`
	// Extends lists the places of a JSON file that this one would hide from the harness. The first that exists is merged in.
	Extends []string `toml:"extends"`
}

func (f file) isJSON() bool { return filepath.Ext(f.Path) == ".json" }

// The placeholders of a launch. Those for JSON stand for a whole value, and the others for text.
var (
	textPlaceholders = []string{"{run}", "{packet}", "{self}", "{hook}", "{model}", "{session}", "{prompt}"}
	jsonPlaceholders = []string{"{hooks}", "{mcp_env}"}
	anyPlaceholder   = lazy.Regexp(`\$?\{[a-z_]+\}`)
)

func (l launch) validate() error {
	templates := slices.Concat(l.Args, l.Model.Args, l.Resume.Args, l.Prompt.Args, slices.Collect(maps.Values(l.Env)))
	for _, f := range l.Files {
		if !filepath.IsLocal(f.Path) {
			return fmt.Errorf("the path %q in launch.files must be relative, and stay inside the launch's folder", f.Path)
		}
		if len(f.Extends) > 0 && !f.isJSON() {
			return fmt.Errorf("%s in launch.files has extends, which needs a .json file", f.Path)
		}
		templates = append(templates, f.Content)
	}
	known := slices.Concat(textPlaceholders, jsonPlaceholders)
	for _, placeholder := range anyPlaceholder().FindAllString(strings.Join(templates, "\n"), -1) {
		if placeholder[0] == '$' {
			continue // It is a shell's variable.
		}
		if err := checkChoice("a placeholder in [launch]", placeholder, known...); err != nil {
			return err
		}
	}
	sample := newPlaceholders(harness.Spec{}, hookFormat{}, escapeForJSON)
	for _, f := range l.Files {
		if err := json.Unmarshal([]byte(sample.Replace(f.Content)), new(any)); err != nil && f.isJSON() {
			return fmt.Errorf("the content of %s in launch.files is not JSON: %w", f.Path, err)
		}
	}
	return nil
}

func (l launch) parse(args []string) argv.Line {
	var grammar argv.Grammar
	for _, word := range args {
		if strings.HasPrefix(word, "-") && !slices.Contains(l.Passthrough.Switches, word) {
			grammar.Variadic = append(grammar.Variadic, word)
		}
	}
	return grammar.Parse(args)
}

func (l launch) isPassthrough(args []string) bool {
	line := l.parse(args)
	return line.Has("--help", "--version") || line.Has(l.Passthrough.Options...) || (l.Passthrough.Operands && len(line.Operands) > 0)
}

// Launch writes the profile's files, and adds its arguments after the user's own.
func (a adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	l := a.profile.Launch
	for _, f := range l.Files {
		if err := f.write(spec, a.profile.Hooks); err != nil {
			return harness.Launch{}, err
		}
	}

	launcher, configuredArgs := argv.Split(spec.Command, filepath.Base(a.profile.Command[0]))
	line := l.parse(slices.Concat(configuredArgs, spec.Args))
	placeholders := newPlaceholders(spec, a.profile.Hooks, verbatim)
	added := slices.Concat(l.Args,
		l.Model.forValue(spec.Model, line), l.Resume.forValue(spec.Resume.ID, line), l.Prompt.forValue(spec.Prompt, line))
	planned := harness.Launch{Argv: slices.Concat(launcher, line.With(replaceAll(placeholders, added), ""))}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		planned.Env = append(planned.Env, name+"="+placeholders.Replace(l.Env[name]))
	}
	if i := slices.IndexFunc(l.HooksOff, func(option string) bool { return line.Has(option) }); i >= 0 {
		planned.HooksOff = l.HooksOff[i]
	}
	return planned, nil
}

func replaceAll(placeholders *strings.Replacer, templates []string) (words []string) {
	for _, template := range templates {
		words = append(words, placeholders.Replace(template))
	}
	return words
}

// newPlaceholders returns the values of a launch's placeholders. Each text is passed through escape.
func newPlaceholders(spec harness.Spec, format hookFormat, escape func(string) string) *strings.Replacer {
	forwarded := map[string]string{}
	for _, name := range spec.ForwardEnv {
		forwarded[name] = env.Get(spec.Env, name)
	}
	return strings.NewReplacer(
		"{run}", escape(spec.RunDir),
		"{packet}", escape(spec.Packet),
		"{self}", escape(spec.Self),
		"{hook}", escape(format.command(spec.Self)),
		"{model}", escape(spec.Model),
		"{session}", escape(spec.Resume.ID),
		"{prompt}", escape(spec.Prompt),
		"{hooks}", encode(format.table(spec.Self)),
		"{mcp_env}", encode(forwarded),
	)
}

type hookGroup struct {
	Hooks []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"` // in seconds
}

// table runs `stepseal hook` at each event, in the shape of Claude Code's settings.
func (f hookFormat) table(self string) map[string][]hookGroup {
	command := hookCommand{Type: "command", Command: f.command(self), Timeout: int(hooks.Timeout.Seconds())}
	table := map[string][]hookGroup{}
	for _, event := range f.Register {
		table[event] = []hookGroup{{Hooks: []hookCommand{command}}}
	}
	return table
}

// encode is for values that always encode: strings, numbers, and JSON that was decoded.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func verbatim(text string) string { return text }

// escapeForJSON makes a text fit between the quotation marks of a JSON string.
func escapeForJSON(text string) string {
	quoted := encode(text)
	return quoted[1 : len(quoted)-1]
}

func (f file) write(spec harness.Spec, format hookFormat) error {
	escape := verbatim
	if f.isJSON() {
		escape = escapeForJSON
	}
	content, err := f.extend(newPlaceholders(spec, format, escape).Replace(f.Content), spec.Env)
	if err != nil {
		return err
	}
	path := filepath.Join(spec.RunDir, f.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// extend merges content with the file that it would hide, if there is one.
func (f file) extend(content string, environ []string) (string, error) {
	for _, path := range expandPaths(environ, f.Extends) {
		text, exists, err := userfile.Read(path)
		if err != nil {
			return "", err
		}
		if !exists || strings.TrimSpace(text) == "" {
			continue
		}
		var theirs, ours any
		standard, err := hujson.Standardize([]byte(strings.TrimPrefix(text, "\ufeff")))
		if err := cmp.Or(err, json.Unmarshal(standard, &theirs), json.Unmarshal([]byte(content), &ours)); err != nil {
			return "", fault.New(fault.Usage, "%s is not JSON: %v", path, err).Try("correct that file")
		}
		return encode(merge(theirs, ours)), nil
	}
	return content, nil
}

// merge joins objects by their keys, and adds our members to lists. Where plain values differ, theirs stays.
func merge(theirs, ours any) any {
	switch theirs := theirs.(type) {
	case nil:
		return ours
	case map[string]any:
		members, _ := ours.(map[string]any)
		for name, member := range members {
			theirs[name] = merge(theirs[name], member)
		}
	case []any:
		members, _ := ours.([]any)
		for _, member := range members {
			if !slices.ContainsFunc(theirs, func(known any) bool { return reflect.DeepEqual(known, member) }) {
				theirs = append(theirs, member)
			}
		}
		return theirs
	}
	return theirs
}

// expandPaths fills in variables and "~". It leaves out a path that names a variable that is not set.
func expandPaths(environ, templates []string) (paths []string) {
	for _, template := range templates {
		isComplete := true
		path := os.Expand(template, func(name string) string {
			value := env.Get(environ, name)
			isComplete = isComplete && value != ""
			return value
		})
		if isComplete {
			paths = append(paths, userfile.ExpandHome(path, env.Get(environ, "HOME")))
		}
	}
	return paths
}
