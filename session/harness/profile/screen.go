package profile

import (
	"strings"

	"github.com/stepseal/stepseal/session/harness"
)

// screen says how the harness looks. A pattern is matched against the whole screen,
// and one that ends in `$` therefore cannot be fooled by what an agent prints above the prompt.
type screen struct {
	Ready  pattern     `toml:"ready"`
	States []stateRule `toml:"states"`
}

// stateRule gives the state of a harness whose hooks do not tell it. The first rule that matches decides.
type stateRule struct {
	State harness.State `toml:"state"`
	Title pattern       `toml:"title"`
	Shows pattern       `toml:"shows"`
}

// unknownState is how a profile spells the empty state.
const unknownState harness.State = "unknown"

func (s screen) validate() error {
	for _, rule := range s.States {
		if err := checkChoice("a state in screen.states", rule.State, harness.Idle, harness.Working, harness.Blocked, unknownState); err != nil {
			return err
		}
	}
	return nil
}

// Ready is false if the profile does not describe the prompt, so that stepseal never types blindly.
func (a adapter) Ready(lines []harness.Line) bool {
	ready := a.profile.Screen.Ready
	return ready.compiled != nil && ready.matches(screenText(lines))
}

// Watch implements [harness.Watcher].
func (s screen) Watch(title string, lines []harness.Line) (harness.State, *harness.Limit) {
	text := screenText(lines)
	for _, rule := range s.States {
		if !rule.Title.matches(title) || !rule.Shows.matches(text) {
			continue
		}
		if rule.State == unknownState {
			break
		}
		return rule.State, nil
	}
	return "", nil
}

// screenText joins the rows that are not empty, each without the blanks at its end.
func screenText(lines []harness.Line) string {
	var rows []string
	for _, line := range lines {
		row := strings.TrimRight(line.Text, " ")
		if row != "" {
			rows = append(rows, row)
		}
	}
	return strings.Join(rows, "\n")
}
