package main

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/connect"
	"github.com/stepseal/stepseal/session/trial"
)

// With --json, most commands print the host's answer as it is. The others print one of these types.

// errorResult is what any command prints when it fails.
type errorResult struct {
	Error *fault.Error `json:"error"`
}

type versionResult struct {
	Version string `json:"version"`
}

type taskShowResult struct {
	view.Task
	Figures trial.Figures `json:"figures"`
	Usage   view.Usage    `json:"usage"`
}

type stepVerdictResult struct {
	*view.Step
	Verdict view.Verdict `json:"verdict"`
}

type taskVerdictResult struct {
	*view.Task
	Verdict view.Verdict `json:"verdict"`
}

type checkpointShowResult struct {
	ID      contract.CheckpointID `json:"id"`
	Handoff string                `json:"handoff"`
}

type exportResult struct {
	Handoff string `json:"handoff"`
}

// connectResult is printed by both connect and disconnect.
type connectResult struct {
	Harness string           `json:"harness"`
	Changes []connect.Change `json:"changes"`
	Applied bool             `json:"applied"`
}

type demoResult struct {
	Dir  string          `json:"dir"`
	Task contract.TaskID `json:"task"`
}

type trialExampleResult struct {
	Suite string `json:"suite"`
}
