package assets

import (
	"embed"
	"io/fs"
)

// TrialPage is the template of a trial's report.
//
//go:embed trial.html
var TrialPage string

//go:embed trial
var trial embed.FS

// Trial is the suite of `stepseal trial example`.
func Trial() (fs.FS, error) { return fs.Sub(trial, "trial") }
