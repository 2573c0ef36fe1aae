package bench

import (
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// turn is something to time, after a preparation that is not timed.
type turn struct{ prepare, act func() }

// medians takes some turns again and again, so that all meet the same load, and returns
// the median of each in milliseconds. rest is for the work that one sets off to end.
func medians(times int, rest time.Duration, turns ...turn) []float64 {
	samples := make([][]time.Duration, len(turns))
	for range times {
		for i, s := range turns {
			if s.prepare != nil {
				s.prepare()
			}
			time.Sleep(rest)
			samples[i] = append(samples[i], timed(s.act))
		}
	}
	var all []float64
	for _, each := range samples {
		all = append(all, percentile(each, 50))
	}
	return all
}

func command(w *rig.World, args ...string) turn { return turn{act: func() { w.Must(args...) }} }
