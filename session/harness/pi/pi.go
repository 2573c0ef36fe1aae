// Package pi is the adapter for pi.
package pi

import (
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

type adapter struct{ harness.Adapter }

// New returns the adapter.
func New() harness.Adapter { return adapter{plain.Custom("pi", nil)} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name: "pi", Title: "pi", Command: []string{"pi"},
		Install: "npm install -g @earendil-works/pi-coding-agent", Markers: []string{"PI_CODING_AGENT"},
	}
}
