package round

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// decodeFinalJSON decodes the JSON object that an answer ends with, whether or not
// it is in a code fence. Earlier objects are ignored, because they may be quotations.
func decodeFinalJSON(answer string, into any) error {
	_, object := splitFinalJSON(answer)
	if object == "" {
		return errors.New("its answer does not end with a JSON object")
	}
	if err := json.Unmarshal([]byte(object), into); err != nil {
		return fmt.Errorf("its closing JSON has the wrong shape: %w", err)
	}
	return nil
}

// splitFinalJSON returns the JSON object that an answer ends with, if any, and the words before it.
func splitFinalJSON(answer string) (words, object string) {
	const fence = " \t\r\n`"
	start := max(0, len(answer)-contract.MaxText)
	text := strings.TrimRight(answer[start:], fence)
	for i, c := range text {
		if c == '{' && !endsInsideJSON(text[:i]) && json.Valid([]byte(text[i:])) {
			words = strings.TrimSuffix(strings.TrimSpace(answer[:start+i]), "```json")
			return strings.TrimSpace(strings.TrimSuffix(words, "```")), text[i:]
		}
	}
	return answer, ""
}

// endsInsideJSON reports whether an object that follows text would be nested in a
// larger JSON value. That happens when an answer is cut off before its last brace.
func endsInsideJSON(text string) bool {
	text = strings.TrimRight(text, " \t\r\n")
	return strings.HasSuffix(text, `":`) || strings.HasSuffix(text, "[") || strings.HasSuffix(text, "},")
}

// executorAnswer is what an executor said at the end of its turn.
type executorAnswer struct {
	claim   string         // its own account of its work
	blocker string         // why it cannot do the step, or ""
	scope   contract.Globs // the files that it needs to change, and may not
}

// parseExecutorAnswer is lenient, because the closing JSON is optional. A field of the wrong type is skipped.
func parseExecutorAnswer(answer string) executorAnswer {
	words, _ := splitFinalJSON(answer)
	var parsed struct {
		Summary    string
		Blocked    any          // a reason, or true
		NeedsScope stringOrList `json:"needs_scope"`
	}
	_ = decodeFinalJSON(answer, &parsed)

	result := executorAnswer{claim: cmp.Or(parsed.Summary, words), scope: contract.Globs(parsed.NeedsScope)}
	reason, _ := parsed.Blocked.(string)
	result.blocker = strings.TrimSpace(reason)
	if result.blocker == "" && (parsed.Blocked == true || len(result.scope) > 0) {
		result.blocker = cmp.Or(result.claim, "it cannot do the step as it stands")
	}
	result.claim = cmp.Or(result.claim, result.blocker)
	return result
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
