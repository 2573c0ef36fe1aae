package plan

import (
	"bytes"
	"encoding/json"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Marker is the start of every feature list that stepseal writes, except an empty
// one. Other tools expect a bare array, so the marker is the first feature's first field.
const Marker = "[\n  {\n    \"stepseal\": "

// feature has the fields of the original format, and then stepseal's own.
type feature struct {
	Task        contract.TaskID     `json:"stepseal"`
	Category    string              `json:"category"`
	Description string              `json:"description"`
	Steps       []string            `json:"steps"`
	Passes      bool                `json:"passes"`
	ID          contract.StepID     `json:"id"`
	Status      contract.StepStatus `json:"status"`
	Fresh       bool                `json:"fresh"`
	Checks      []string            `json:"checks"`
	After       []contract.StepID   `json:"after,omitempty"`
}

// FeatureList writes a task's accepted steps as a feature_list.json. Only a
// sealed step passes.
func FeatureList(task *view.Task) string {
	features := []feature{}
	for _, s := range task.Steps {
		if !s.IsAccepted() {
			continue
		}
		f := feature{
			Task:        task.ID,
			Category:    s.Phase,
			Description: s.Title,
			Steps:       []string{},
			Passes:      s.Status == contract.Verified,
			ID:          s.ID,
			Status:      s.Status,
			Fresh:       s.Fresh,
			Checks:      append([]string{}, s.Checks...), // An empty list must encode as [], not null.
			After:       s.After,
		}
		for _, command := range s.Checks {
			f.Steps = append(f.Steps, "Run "+view.CodeSpan(command))
		}
		features = append(features, f)
	}

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(features) // Nothing in a feature can fail to encode.
	return out.String()
}
