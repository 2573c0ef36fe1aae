package round

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// decodeFinalJSON decodes the JSON object that an answer ends with, whether or not
// it is in a code fence. Earlier objects are ignored, because they may be quotations.
func decodeFinalJSON(answer string, into any) error {
	text := answer[max(0, len(answer)-contract.MaxText):]
	text = strings.TrimRight(text, " \t\r\n`")
	for i, c := range text {
		if c != '{' || endsInsideJSON(text[:i]) || !json.Valid([]byte(text[i:])) {
			continue
		}
		if err := json.Unmarshal([]byte(text[i:]), into); err != nil {
			return fmt.Errorf("its closing JSON has the wrong shape: %w", err)
		}
		return nil
	}
	return errors.New("its answer does not end with a JSON object")
}

// endsInsideJSON reports whether an object that follows text would be nested in a
// larger JSON value. That happens when an answer is cut off before its last brace.
func endsInsideJSON(text string) bool {
	text = strings.TrimRight(text, " \t\r\n")
	return strings.HasSuffix(text, `":`) || strings.HasSuffix(text, "[") || strings.HasSuffix(text, "},")
}

// parseClaim returns an executor's summary of its work, or its whole answer if it gave no summary.
func parseClaim(answer string) string {
	var parsed struct{ Summary string }
	if err := decodeFinalJSON(answer, &parsed); err != nil || parsed.Summary == "" {
		return answer
	}
	return parsed.Summary
}

// parseBlocker returns the reason that an executor gave for not doing its step, or "".
func parseBlocker(answer string) string {
	var parsed struct{ Blocked string }
	if err := decodeFinalJSON(answer, &parsed); err != nil {
		return ""
	}
	return strings.TrimSpace(parsed.Blocked)
}

// parseVerdict reads an auditor's answer.
func parseVerdict(answer string) (contract.Audit, error) {
	var parsed struct{ Verdict, Reason string }
	if err := decodeFinalJSON(answer, &parsed); err != nil {
		return contract.Audit{}, err
	}
	if parsed.Verdict != "pass" && parsed.Verdict != "fail" {
		return contract.Audit{}, errors.New(`its verdict is neither "pass" nor "fail"`)
	}
	if parsed.Reason == "" {
		parsed.Reason = "no reason given"
	}
	return contract.Audit{Pass: parsed.Verdict == "pass", Reason: parsed.Reason}, nil
}

// parsePlan reads a planner's answer. It decodes only the fields that a planner
// may set, so a plan cannot loosen a step's checks with options such as retries.
func parsePlan(answer string) ([]contract.StepSpec, error) {
	var parsed struct {
		Steps []struct {
			Title, Phase, Risk string
			Check, Scope       stringOrList
			After              []contract.StepID
		}
	}
	if err := decodeFinalJSON(answer, &parsed); err != nil {
		return nil, err
	}
	if parsed.Steps == nil {
		return nil, errors.New(`its closing JSON has no list of "steps"`)
	}

	var steps []contract.StepSpec
	for _, step := range parsed.Steps {
		steps = append(steps, contract.StepSpec{
			Title:  step.Title,
			Checks: step.Check,
			Scope:  contract.Globs(step.Scope),
			After:  step.After,
			Phase:  step.Phase,
			Risk:   step.Risk,
		})
	}
	return steps, nil
}

// stringOrList decodes from a JSON list of strings, or from a single string.
type stringOrList []string

func (l *stringOrList) UnmarshalJSON(data []byte) error {
	var single string
	if err := json.Unmarshal(data, &single); err != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if single != "" {
		*l = stringOrList{single}
	}
	return nil
}
