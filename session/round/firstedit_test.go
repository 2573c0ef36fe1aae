package round

import (
	"reflect"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
)

func TestOnlyTokensReportedBeforeTheFirstEditAreCounted(t *testing.T) {
	started := time.Unix(1000, 0)
	after := func(seconds time.Duration) time.Time { return started.Add(seconds * time.Second) }
	for edited, want := range map[time.Time]*contract.TurnUsage{
		{}:       nil,
		after(1): {Duration: contract.Duration(time.Second)},
		after(5): {Duration: contract.Duration(5 * time.Second), Tokens: &contract.Tokens{Input: 400}},
	} {
		w := &firstEditWatcher{started: started, turnEnded: make(chan struct{}), editTime: make(chan time.Time, 1)}
		w.recordTokens(&harness.Report{InterimTokens: &harness.Tokens{Input: 200}}, after(2))
		w.recordTokens(&harness.Report{Tokens: &harness.Tokens{Input: 400}}, after(4))
		w.recordTokens(&harness.Report{Tokens: &harness.Tokens{Input: 600}}, after(6))
		w.editTime <- edited
		if got := w.finish(); !reflect.DeepEqual(got, want) {
			t.Errorf("an edit at %v gave %+v, want %+v", edited, got, want)
		}
	}
}
