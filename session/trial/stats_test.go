package trial

import (
	"math"
	"testing"
)

func TestStudentsTMatchesKnownQuantiles(t *testing.T) {
	for _, c := range []struct {
		alpha float64
		df    int
		want  float64
	}{
		// One and two degrees of freedom have closed forms.
		{0.05, 1, math.Tan(0.95 * math.Pi / 2)},
		{0.01, 1, math.Tan(0.99 * math.Pi / 2)},
		{0.05, 2, 0.95 * math.Sqrt(2/(1-0.95*0.95))},
		{0.05, 5, 2.570582},
		{0.01, 9, 3.249836},
		{0.05, 19, 2.093024},
		{0.01, 30, 2.749996},
		{0.05, 1000, 1.962339},
	} {
		if got := studentT(c.alpha, c.df); math.Abs(got/c.want-1) > 1e-6 {
			t.Errorf("at %g with %d degrees of freedom: got %.6f, want %.6f", c.alpha, c.df, got, c.want)
		}
	}
}
