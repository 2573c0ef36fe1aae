package round

import (
	"reflect"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
)

func TestWarmupCountsOnlyWhatWasReportedBeforeTheEdit(t *testing.T) {
	began := time.Unix(1000, 0)
	after := func(seconds time.Duration) time.Time { return began.Add(seconds * time.Second) }
	for edited, want := range map[time.Time]*contract.Effort{
		{}:       nil,
		after(1): {Duration: contract.Duration(time.Second)},
		after(5): {Duration: contract.Duration(5 * time.Second), Tokens: &contract.Tokens{Input: 400}},
	} {
		w := &warmup{began: began, over: make(chan struct{}), edited: make(chan time.Time, 1)}
		w.hear(&harness.Report{Interim: &harness.Tokens{Input: 200}}, after(2))
		w.hear(&harness.Report{Tokens: &harness.Tokens{Input: 400}}, after(4))
		w.hear(&harness.Report{Tokens: &harness.Tokens{Input: 600}}, after(6))
		w.edited <- edited
		if got := w.end(); !reflect.DeepEqual(got, want) {
			t.Errorf("an edit at %v gave %+v, want %+v", edited, got, want)
		}
	}
}
