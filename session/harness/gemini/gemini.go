// Package gemini is the adapter for Gemini CLI.
package gemini

import (
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

type adapter struct{ harness.Adapter }

// New returns the adapter.
func New() harness.Adapter { return adapter{plain.Custom("gemini", nil)} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name: "gemini", Title: "Gemini CLI", Command: []string{"gemini"},
		Install: "npm install -g @google/gemini-cli", Markers: []string{"GEMINI_CLI"},
	}
}
