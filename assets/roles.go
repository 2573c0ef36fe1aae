package assets

import _ "embed" // For the directives below.

// The prompts that open a model's turn in an unattended round.
var (
	//go:embed roles/planner.md
	Planner string
	//go:embed roles/executor.md
	Executor string
	//go:embed roles/auditor.md
	Auditor string
)
