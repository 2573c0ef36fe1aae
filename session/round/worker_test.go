package round

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/config"
)

// A [harness.NAME] table applies whichever alias or letter case its name uses.
func TestAHarnessIsConfiguredForRoundsUnderAnyOfItsNames(t *testing.T) {
	for _, name := range []string{"claude-code", "claude", "Claude-Code"} {
		cfg := config.Config{Harness: map[string]config.Harness{
			name: {Command: []string{"/bin/sh"}, Headless: []string{"/bin/sh", "agent.sh"}, Env: []string{"GATEWAY_KEY"}},
		}}
		for _, route := range []contract.Route{"claude-code", "claude:opus"} {
			needs, err := RouteNeeds(nil, cfg, route)
			if err != nil || !needs.Scripted || !slices.Contains(needs.Variables, "GATEWAY_KEY") {
				t.Errorf("under [harness.%s], %s needs %+v (%v); want its own command and variable", name, route, needs, err)
			}
		}
	}
}
