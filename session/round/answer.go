package round

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// closing decodes the JSON object that an answer ends with, in a code fence or
// not. One that comes earlier may be a quotation, so it does not count.
func closing(answer string, into any) error {
	text := strings.TrimRight(answer[max(0, len(answer)-contract.MaxText):], " \t\r\n`")
	for i, c := range text {
		if c == '{' && !nested(text[:i]) && json.Valid([]byte(text[i:])) {
			if err := json.Unmarshal([]byte(text[i:]), into); err != nil {
				return fmt.Errorf("its closing JSON has the wrong shape: %w", err)
			}
			return nil
		}
	}
	return errors.New("its answer does not end with a JSON object")
}

// nested reports whether what follows is a member of an object that was cut short.
func nested(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	return strings.HasSuffix(before, `":`) || strings.HasSuffix(before, "[") || strings.HasSuffix(before, "},")
}

// claimIn is what an executor says of its work.
func claimIn(answer string) string {
	var said struct{ Summary string }
	if closing(answer, &said) == nil && said.Summary != "" {
		return said.Summary
	}
	return answer
}

func verdictIn(answer string) (contract.Audit, error) {
	var said struct{ Verdict, Reason string }
	if err := closing(answer, &said); err != nil {
		return contract.Audit{}, err
	}
	if said.Verdict != "pass" && said.Verdict != "fail" {
		return contract.Audit{}, errors.New(`its verdict is neither "pass" nor "fail"`)
	}
	if said.Reason == "" {
		said.Reason = "no reason given"
	}
	return contract.Audit{Pass: said.Verdict == "pass", Reason: said.Reason}, nil
}

func planIn(answer string) ([]contract.StepSpec, error) {
	var said struct {
		Steps []struct {
			Title, Phase, Risk string
			Check, Scope       oneOrMany
			After              []contract.StepID
		}
	}
	if err := closing(answer, &said); err != nil {
		return nil, err
	}
	if said.Steps == nil {
		return nil, errors.New(`its closing JSON has no list of "steps"`)
	}
	var steps []contract.StepSpec
	for _, s := range said.Steps {
		steps = append(steps, contract.StepSpec{Title: s.Title, Checks: s.Check, Scope: contract.Globs(s.Scope), After: s.After, Phase: s.Phase, Risk: s.Risk})
	}
	return steps, nil
}

// oneOrMany is a list of strings, or one string by itself.
type oneOrMany []string

func (l *oneOrMany) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if one != "" {
		*l = oneOrMany{one}
	}
	return nil
}
