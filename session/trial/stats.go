package trial

import (
	"math"
	"math/rand/v2"
	"slices"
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
	z95       = 1.959964
)

// sample is a sum over tasks, and the same sum with the tasks drawn again, with
// replacement. Runs of one task are alike, so drawing runs would claim too much.
type sample[T any] struct {
	tasks int
	sum   T
	drawn []T
}

func resample[T interface{ plus(T) T }](tasks []T, seed int64) sample[T] {
	s := sample[T]{tasks: len(tasks)}
	for _, t := range tasks {
		s.sum = s.sum.plus(t)
	}
	if len(tasks) < 2 {
		return s
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	s.drawn = make([]T, resamples)
	for i := range s.drawn {
		for range tasks {
			s.drawn[i] = s.drawn[i].plus(tasks[random.IntN(len(tasks))])
		}
	}
	return s
}

// spread is a figure, and how far it moves from one drawing to another.
type spread struct {
	value        float64
	below, above float64 // to the percentiles that hold 95% of the drawings; not finite if unknown
	tasks        int
	share        bool // it is a share, or a difference of two
}

// spread takes a figure that is NaN where it is not defined.
func (s sample[T]) spread(figure func(T) float64, share bool) spread {
	values := make([]float64, 0, resamples)
	for _, sum := range s.drawn {
		if v := figure(sum); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	out := spread{value: figure(s.sum), below: math.NaN(), above: math.NaN(), tasks: s.tasks, share: share}
	// A drawing with no value could have fallen in either tail.
	if tail := int(resamples*alpha/2) - (resamples - len(values)); tail >= 0 {
		slices.Sort(values)
		out.below, out.above = max(out.value-values[tail], 0), max(values[len(values)-1-tail]-out.value, 0)
	}
	return out
}

// bounds is the interval that misses with a given chance. Percentiles alone are
// too narrow for a few tasks, by as much as a normal interval is narrower than
// Student's, so they are stretched by that.
func (s spread) bounds(chance float64) (low, high float64, ok bool) {
	if !finite(s.value + s.below + s.above) {
		return 0, 0, false
	}
	n := float64(s.tasks)
	if s.share && s.below+s.above < dust {
		// Tasks that all agree do not show that there is no other kind.
		unseen := 1 - math.Pow(chance, 1/n)
		return s.value - unseen, s.value + unseen, true
	}
	stretch := math.Sqrt(n/(n-1)) * student(chance, s.tasks-1) / z95
	return s.value - stretch*s.below, s.value + stretch*s.above, true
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

// student is the value that Student's t exceeds in size with a given chance.
// With t = √df·tan θ, the density of θ is proportional to cos θ to the df-1.
func student(chance float64, df int) float64 {
	const steps = 1000
	var sums [steps + 1]float64
	for i := range steps {
		sums[i+1] = sums[i] + math.Pow(math.Cos((float64(i)+0.5)/steps*math.Pi/2), float64(df-1))
	}
	want := (1 - chance) * sums[steps]
	i, _ := slices.BinarySearch(sums[:], want)
	at := float64(i) - (sums[i]-want)/(sums[i]-sums[i-1])
	return math.Sqrt(float64(df)) * math.Tan(at/steps*math.Pi/2)
}
