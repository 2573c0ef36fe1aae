package trial

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// This file computes confidence intervals with a studentised bootstrap (also
// called bootstrap-t). The simpler percentile bootstrap gives intervals that are
// far too narrow for a trial's few tasks and skewed costs.

// Estimate is a figure with its 95% confidence interval. A nil field is unknown.
type Estimate struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

const (
	resampleCount = 2000
	reportAlpha   = 0.05 // the probability that a reported interval misses the true value
)

// ratio is a figure whose two parts can each be summed over tasks, such as
// dollars spent over runs accepted.
type ratio struct{ num, den float64 }

func (r ratio) value() float64         { return r.num / r.den }
func (r ratio) plus(other ratio) ratio { return ratio{r.num + other.num, r.den + other.den} }

// ratioPair is one task's contribution to the difference of two ratios, arm minus base.
type ratioPair struct{ arm, base ratio }

// zeroBase is the base to use for one arm's own figure, which is compared with nothing.
var zeroBase = ratio{0, 1}

// ratioDifference returns arm minus base over the tasks at the given indexes,
// and the standard error of that difference by the delta method.
func ratioDifference(tasks []ratioPair, indexes []int) (value, stderr float64) {
	var arm, base ratio
	for _, i := range indexes {
		arm = arm.plus(tasks[i].arm)
		base = base.plus(tasks[i].base)
	}
	armValue, baseValue := arm.value(), base.value()
	armScale, baseScale := 1/arm.den, 1/base.den

	sumOfSquares := 0.0
	for _, i := range indexes {
		task := &tasks[i]
		influence := (task.arm.num-armValue*task.arm.den)*armScale - (task.base.num-baseValue*task.base.den)*baseScale
		sumOfSquares += influence * influence
	}
	n := float64(len(indexes))
	return armValue - baseValue, math.Sqrt(sumOfSquares * n / (n - 1))
}

// bootstrap holds lists of task indexes that were drawn with replacement. It
// draws tasks instead of runs: runs of one task resemble each other, so drawing
// runs would make the intervals too narrow.
type bootstrap struct {
	original  []int // every index once
	resamples [][]int
}

func newBootstrap(taskCount int, seed int64) bootstrap {
	var b bootstrap
	for i := range taskCount {
		b.original = append(b.original, i)
	}
	if taskCount < 2 {
		return b
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	indexes := make([]int, resampleCount*taskCount)
	for i := range indexes {
		indexes[i] = random.IntN(taskCount)
	}
	b.resamples = slices.Collect(slices.Chunk(indexes, taskCount))
	return b
}

// distribution is a figure, and how much it varies between resamples.
type distribution struct {
	value, stderr float64 // not finite if the figure is unknown
	// tValues holds each resample's distance from value, measured in that resample's
	// standard errors. It is sorted, and omits the resamples that have no value.
	tValues      []float64
	taskCount    int
	isProportion bool // whether the figure is a proportion, or a difference of two proportions
}

// distribution computes the difference over tasks, and again for every resample.
func (b bootstrap) distribution(tasks []ratioPair, isProportion bool) distribution {
	d := distribution{taskCount: len(tasks), isProportion: isProportion, tValues: make([]float64, 0, resampleCount)}
	d.value, d.stderr = ratioDifference(tasks, b.original)
	// A resample whose tasks all agree has a standard error of zero. This keeps its t value finite.
	extraVariance := d.stderr * d.stderr / float64(len(tasks))
	for _, indexes := range b.resamples {
		value, stderr := ratioDifference(tasks, indexes)
		t := (value - d.value) / math.Sqrt(stderr*stderr+extraVariance)
		if isFinite(t) {
			d.tValues = append(d.tValues, t)
		}
	}
	slices.Sort(d.tValues)
	return d
}

// interval returns the confidence interval that misses the true value with
// probability alpha. Neither side is narrower than Student's t interval. ok is
// false if the data give no interval.
func (d distribution) interval(alpha float64) (low, high float64, ok bool) {
	if !isFinite(d.value) || !isFinite(d.stderr) {
		return 0, 0, false
	}
	if d.stderr < epsilon {
		margin := 0.0
		if d.isProportion {
			// All tasks agree, but tasks of another kind may exist. This is the largest
			// share of them that the sample could have missed.
			margin = 1 - math.Pow(alpha, 1/float64(d.taskCount))
		}
		return d.value - margin, d.value + margin, true
	}

	// A resample with no value could belong in either tail, so it counts against both.
	missing := resampleCount - len(d.tValues)
	tail := int(resampleCount*alpha/2) - missing
	if tail < 0 {
		return 0, 0, false
	}
	lowerT, upperT := d.tValues[tail], d.tValues[len(d.tValues)-1-tail]
	minT := studentT(alpha, d.taskCount-1)
	return d.value - d.stderr*max(minT, upperT), d.value + d.stderr*max(minT, -lowerT), true
}

// estimate returns the figure with its 95% interval, clamped to the values that the figure can have.
func (d distribution) estimate(lowest, highest float64) Estimate {
	if !isFinite(d.value) {
		return Estimate{}
	}
	estimate := Estimate{Value: &d.value}
	if low, high, ok := d.interval(reportAlpha); ok {
		estimate.Low, estimate.High = new(max(low, lowest)), new(min(high, highest))
	}
	return estimate
}

// sign returns 1 if the whole interval is above zero, -1 if it is below zero, and otherwise 0.
func (d distribution) sign(alpha float64) int {
	low, high, ok := d.interval(alpha)
	switch {
	case ok && low > epsilon:
		return 1
	case ok && high < -epsilon:
		return -1
	}
	return 0
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// studentT returns the two-sided critical value of Student's t distribution with
// df degrees of freedom: |t| exceeds it with probability alpha.
func studentT(alpha float64, df int) float64 {
	// P(|T| > t) is the regularised incomplete beta function I(df/2, 1/2) at x = df/(df+t²).
	x := mathext.InvRegIncBeta(float64(df)/2, 0.5, alpha)
	return math.Sqrt(float64(df) * (1 - x) / x)
}

// mean returns nil if there are no values.
func mean(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	total := 0.0
	for _, v := range values {
		total += v
	}
	return new(total / float64(len(values)))
}
