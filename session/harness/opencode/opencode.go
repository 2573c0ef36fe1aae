// Package opencode is the adapter for OpenCode.
package opencode

import (
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

type adapter struct{ harness.Adapter }

// New returns the adapter.
func New() harness.Adapter { return adapter{plain.Custom("opencode", nil)} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name: "opencode", Title: "OpenCode", Command: []string{"opencode"},
		Install: "npm install -g opencode-ai", Markers: []string{"OPENCODE"},
	}
}
