// Package assets holds the files that are built into the binary.
package assets

import (
	"embed"
	"io/fs"
)

// Config is the default configuration, which is also its documentation.
//
//go:embed config.toml
var Config string

//go:embed all:demo
var demo embed.FS

// Demo is the sample project of `stepseal demo`.
func Demo() (fs.FS, error) { return fs.Sub(demo, "demo") }

// The JavaScript that runs inside a harness. A plugin is PluginRelay followed
// by the harness's own part.
var (
	//go:embed plugins/relay.js
	PluginRelay string
	//go:embed plugins/opencode.js
	PluginOpenCode string
	//go:embed plugins/pi.js
	PluginPi string
)

// The profiles of the built-in harnesses that need no code of their own.
var (
	//go:embed profiles/copilot.toml
	ProfileCopilot []byte
	//go:embed profiles/qwen.toml
	ProfileQwen []byte
)

// ProfileDemo is the profile of the scripted agents in `stepseal demo`, without a title or a command.
//
//go:embed profiles/demo.toml
var ProfileDemo string

// The prompts that open a model's turn in an unattended round.
var (
	//go:embed roles/planner.md
	Planner string
	//go:embed roles/executor.md
	Executor string
	//go:embed roles/auditor.md
	Auditor string
	//go:embed roles/reviewer.md
	Reviewer string
)

// TrialStyle is the style sheet of a trial's report.
//
//go:embed trial.css
var TrialStyle string

//go:embed trial
var trial embed.FS

// Trial is the suite of `stepseal trial example`.
func Trial() (fs.FS, error) { return fs.Sub(trial, "trial") }
