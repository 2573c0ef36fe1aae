package bench

import (
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// timedAction is an action to time, with a preparation that is not timed.
type timedAction struct{ prepare, act func() }

// medians runs the actions in rotation, so that all meet the same load, and reactions the median time of each
// in milliseconds. It pauses for rest between them, so that background work can finish.
func medians(times int, rest time.Duration, actions ...timedAction) []float64 {
	samples := make([][]time.Duration, len(actions))
	for range times {
		for i, action := range actions {
			if action.prepare != nil {
				action.prepare()
			}
			time.Sleep(rest)
			samples[i] = append(samples[i], timed(action.act))
		}
	}
	var all []float64
	for _, each := range samples {
		all = append(all, percentile(each, 50))
	}
	return all
}

func command(w *rig.World, args ...string) timedAction {
	return timedAction{act: func() { w.Must(args...) }}
}
