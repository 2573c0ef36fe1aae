package trial

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Estimate is a figure and its 95% confidence interval. Nil is unknown.
type Estimate struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

const (
	resamples = 2000
	alpha     = 0.05
)

// ratio is a figure in the form that adds up over tasks, such as dollars over accepted runs.
type ratio struct{ top, bottom float64 }

func (r ratio) value() float64 { return r.top / r.bottom }

// contrast is what one task adds to a difference of two ratios.
type contrast struct{ arm, base ratio }

// alone is the base of a figure that is compared with nothing.
var alone = ratio{0, 1}

// difference is that over the chosen tasks, and its standard error by the delta method.
func difference(tasks []contrast, chosen []int) (value, stderr float64) {
	var arm, base ratio
	for _, i := range chosen {
		t := &tasks[i]
		arm = ratio{arm.top + t.arm.top, arm.bottom + t.arm.bottom}
		base = ratio{base.top + t.base.top, base.bottom + t.base.bottom}
	}
	a := arm.value()
	b := base.value()
	perArm := 1 / arm.bottom
	perBase := 1 / base.bottom
	squares := 0.0
	for _, i := range chosen {
		t := &tasks[i]
		pull := (t.arm.top-a*t.arm.bottom)*perArm - (t.base.top-b*t.base.bottom)*perBase
		squares += pull * pull
	}
	n := float64(len(chosen))
	return a - b, math.Sqrt(squares * n / (n - 1))
}

// sample is the tasks by number, and the same drawn again and again with
// replacement. Runs of one task are alike, so drawing runs would claim too much.
type sample struct {
	all   []int
	drawn [][]int
}

func resample(tasks int, seed int64) sample {
	var s sample
	for i := range tasks {
		s.all = append(s.all, i)
	}
	if tasks < 2 {
		return s
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	picks := make([]int, resamples*tasks)
	for i := range picks {
		picks[i] = random.IntN(tasks)
	}
	s.drawn = slices.Collect(slices.Chunk(picks, tasks))
	return s
}

// spread is a figure, and how far it moves from one drawing to another.
type spread struct {
	value, stderr float64   // not finite if unknown
	strays        []float64 // of each drawing that has a value, in its own standard errors, sorted
	tasks         int
	share         bool // it is a share, or a difference of two
}

// spread is a studentised bootstrap. Plain percentiles cover far too little
// with the few tasks and the skewed costs that a trial has.
func (s sample) spread(tasks []contrast, share bool) spread {
	out := spread{tasks: len(tasks), share: share, strays: make([]float64, 0, resamples)}
	out.value, out.stderr = difference(tasks, s.all)
	// A drawing of tasks that all agree has no error of its own to divide by.
	floor := out.stderr * out.stderr / float64(len(tasks))
	for _, chosen := range s.drawn {
		value, stderr := difference(tasks, chosen)
		if stray := (value - out.value) / math.Sqrt(stderr*stderr+floor); finite(stray) {
			out.strays = append(out.strays, stray)
		}
	}
	slices.Sort(out.strays)
	return out
}

// bounds is the interval that misses with a given chance. On neither side is it
// narrower than Student's.
func (s spread) bounds(chance float64) (low, high float64, ok bool) {
	// A drawing with no value could have fallen in either tail.
	tail := int(resamples*chance/2) - (resamples - len(s.strays))
	switch {
	case !finite(s.value + s.stderr):
		return 0, 0, false
	case s.stderr < dust && s.share:
		// Tasks that all agree do not show that there is no other kind.
		unseen := 1 - math.Pow(chance, 1/float64(s.tasks))
		return s.value - unseen, s.value + unseen, true
	case s.stderr < dust:
		return s.value, s.value, true
	case tail < 0:
		return 0, 0, false
	}
	t := student(chance, s.tasks-1)
	return s.value - s.stderr*max(t, s.strays[len(s.strays)-1-tail]), s.value + s.stderr*max(t, -s.strays[tail]), true
}

// estimate keeps the interval within what the figure can be.
func (s spread) estimate(least, most float64) Estimate {
	if !finite(s.value) {
		return Estimate{}
	}
	e := Estimate{Value: &s.value}
	if low, high, ok := s.bounds(alpha); ok {
		e.Low, e.High = new(max(low, least)), new(min(high, most))
	}
	return e
}

// sign is 1 or -1 if the interval lies on that side of zero, else 0.
func (s spread) sign(chance float64) int {
	switch low, high, ok := s.bounds(chance); {
	case ok && low > dust:
		return 1
	case ok && high < -dust:
		return -1
	}
	return 0
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// student returns the two-sided critical value of Student's t distribution with
// df degrees of freedom: |t| exceeds it with probability alpha.
func student(alpha float64, df int) float64 {
	// P(|T| > t) is the regularised incomplete beta function I(df/2, 1/2) at x = df/(df+t²).
	x := mathext.InvRegIncBeta(float64(df)/2, 0.5, alpha)
	return math.Sqrt(float64(df) * (1 - x) / x)
}
