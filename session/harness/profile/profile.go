// Package profile makes an adapter from a profile: a page of TOML that says how to launch a
// harness and how to read what it reports. docs/adding-a-harness.md describes the format.
//
// A profile is data. Its rules pick values out of JSON and match patterns, and nothing else.
package profile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/harness"
)

// Profile describes one harness.
type Profile struct {
	// Name is the name of the profile's file, without ".toml".
	Name string `toml:"-"`

	Title           string   `toml:"title"`
	Command         []string `toml:"command"`
	Install         string   `toml:"install"`
	TestedVersion   string   `toml:"tested_version"`
	Models          []string `toml:"models"`
	Instructions    []string `toml:"instructions"`
	MarkerVariables []string `toml:"marker_variables"`
	Compact         string   `toml:"compact"`
	SlowEnter       bool     `toml:"slow_enter"`
	SlowExit        bool     `toml:"slow_exit"`

	Launch     launch     `toml:"launch"`
	Hooks      hookFormat `toml:"hooks"`
	Tools      tools      `toml:"tools"`
	Screen     screen     `toml:"screen"`
	Transcript transcript `toml:"transcript"`
	Headless   headless   `toml:"headless"`
}

var validName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)

// Parse reads the profile of the named harness. Its errors name the file at path.
//
// An unknown key is an error and not a warning, because a rule that has lost a condition matches too much.
func Parse(name, path string, content []byte) (*Profile, error) {
	if !validName().MatchString(name) {
		return nil, fault.New(fault.Usage, "%s: %q cannot be the name of a harness", path, name).
			Try("name the file with small letters, digits and dashes")
	}
	text, err := textfile.Decode(path, content)
	if err != nil {
		return nil, err
	}
	p := &Profile{Name: name, Hooks: defaultHookFormat()}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(p); err != nil {
		line, problem := textfile.TOMLProblem(text, err)
		return nil, fault.New(fault.Usage, "%s:%d: %s", path, line, problem).Try("correct that line")
	}
	if len(p.Command) == 0 {
		p.Command = []string{name}
	}
	p.Headless.program = filepath.Base(p.Command[0])
	p.Headless.modelOptions = p.Launch.Model.Unless
	if err := cmp.Or(p.Launch.validate(), p.Hooks.validate(), p.Screen.validate(), p.Transcript.validate()); err != nil {
		return nil, fault.New(fault.Usage, "%s: %v", path, err).Try("correct the profile")
	}
	return p, nil
}

// adapter does what every profile can. The environment says where the harness keeps its transcripts.
type adapter struct {
	profile *Profile
	environ []string
}

// Adapter returns the adapter for a user who has this environment. It implements
// [harness.Watcher] and [harness.Headless] only if the profile has rules for them.
func (p *Profile) Adapter(environ []string) harness.Adapter {
	base := adapter{profile: p, environ: environ}
	watches := len(p.Screen.States) > 0
	runsHeadless := len(p.Headless.Lines) > 0
	switch {
	case watches && runsHeadless:
		return struct {
			adapter
			harness.Watcher
			harness.Headless
		}{base, p.Screen, p.Headless}
	case watches:
		return struct {
			adapter
			harness.Watcher
		}{base, p.Screen}
	case runsHeadless:
		return struct {
			adapter
			harness.Headless
		}{base, p.Headless}
	}
	return base
}

// Relocate returns a profile's adapter for another environment, such as that of a second login.
// It returns any other adapter as it is.
func Relocate(a harness.Adapter, environ []string) harness.Adapter {
	if fromProfile, ok := a.(interface{ source() *Profile }); ok {
		return fromProfile.source().Adapter(environ)
	}
	return a
}

func (a adapter) source() *Profile { return a.profile }

func (a adapter) Info() harness.Info {
	p := a.profile
	return harness.Info{
		Name:            p.Name,
		Title:           cmp.Or(p.Title, p.Name),
		Command:         p.Command,
		Install:         p.Install,
		MarkerVariables: p.MarkerVariables,
		CompactCommand:  p.Compact,
		TestedVersion:   p.TestedVersion,
		Models:          p.Models,
		Instructions:    p.Instructions,
		SlowEnter:       p.SlowEnter,
		SlowExit:        p.SlowExit,
		PacketOnPrompt:  p.Hooks.PacketOnPrompt,
		HasHooks:        len(p.Hooks.Events) > 0,
		IsPassthrough:   p.Launch.isPassthrough,
	}
}

// checkChoice returns an error unless a key's value is one of the choices.
func checkChoice[T ~string](key string, value T, choices ...T) error {
	var names []string
	for _, choice := range choices {
		if value == choice {
			return nil
		}
		names = append(names, string(choice))
	}
	return fmt.Errorf("%s is %q, and must be one of %s", key, value, strings.Join(names, ", "))
}
