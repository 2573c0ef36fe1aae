package trial

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

var simulations = flag.Int("simulations", 300, "how many trials to simulate of each design")

// expectation is how an arm performs on one task, on average.
type expectation struct{ success, dollars, seconds float64 }

// population holds two arms' expectations on every task that a suite could have
// had. Its means are the true values that the intervals should cover.
type population [][2]expectation

// newPopulation returns tasks that differ widely in difficulty and size. The second
// arm is better by advantage, in log-odds, and suits some tasks far more than others.
func newPopulation(random *rand.Rand, ease, advantage float64) population {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	tasks := make(population, 5000)
	for i := range tasks {
		odds := ease + 1.5*random.NormFloat64()
		size := math.Exp(0.6 * random.NormFloat64())
		costFactor := 1.3 * math.Exp(0.3*random.NormFloat64())
		tasks[i] = [2]expectation{
			{logistic(odds), size, 300 * size},
			{logistic(odds + advantage + 1.5*random.NormFloat64()), size * costFactor, 400 * size * costFactor},
		}
	}
	return tasks
}

func (p population) trueDifference(figure func(tally) ratio) float64 {
	var sums [2]tally
	for _, task := range p {
		for arm, expected := range task {
			sums[arm] = sums[arm].plus(tally{runs: 1, accepted: expected.success, dollars: expected.dollars, seconds: expected.seconds})
		}
	}
	return figure(sums[1]).value() - figure(sums[0]).value()
}

func (expected expectation) run(random *rand.Rand) tally {
	noise := math.Exp(0.3*random.NormFloat64() - 0.3*0.3/2) // Its mean is 1.
	t := tally{runs: 1, dollars: expected.dollars * noise, seconds: expected.seconds * noise}
	if random.Float64() < expected.success {
		t.accepted = 1
		t.passRate = 1
	}
	return t
}

type design struct {
	tasks, repeats int
	ease           float64 // the log-odds of success on an average task
}

func (d design) String() string {
	return fmt.Sprintf("%d tasks, %d repeats, ease %g", d.tasks, d.repeats, d.ease)
}

var designs = []design{{6, 3, 0}, {10, 1, 0}, {10, 5, 2}, {20, 3, 0}, {50, 3, 1}}

// simulate runs one trial. behavesAs says which of the population's two arms each arm behaves as.
func (d design) simulate(random *rand.Rand, p population, behavesAs map[Arm]int) armTallies {
	tallies := armTallies{}
	for arm := range behavesAs {
		tallies[arm] = map[string]tally{}
	}
	for n := range d.tasks {
		task := p[random.IntN(len(p))]
		name := strconv.Itoa(n)
		for _, arm := range []Arm{Native, Audited, Routed, Guarded}[:len(behavesAs)] {
			for range d.repeats {
				tallies[arm][name] = tallies[arm][name].plus(task[behavesAs[arm]].run(random))
			}
		}
	}
	return tallies
}

// misses reports whether there is an interval and truth lies outside it.
func (e Estimate) misses(truth float64) bool {
	return e.Low != nil && (truth < *e.Low || truth > *e.High)
}

// slack returns three standard errors of a simulated 5% rate, which is how far chance alone can move it.
func slack() float64 { return 3 * math.Sqrt(reportAlpha*(1-reportAlpha)/float64(*simulations)) }

// wantedCoverage returns the range in which the coverage of a figure's intervals must lie.
func (d design) wantedCoverage(figure string) (least, most float64) {
	switch {
	case d.tasks < pilotTasks: // A few tasks seldom include the expensive ones.
		return 0.90 - slack(), 1
	case figure == "cost per accepted task": // A ratio's interval tends to be too wide.
		return 0.95 - slack(), 1
	}
	return 0.95 - slack(), 0.95 + slack()
}

func TestIntervalsCoverTheTrueDifference(t *testing.T) {
	for i, d := range designs {
		t.Run(d.String(), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(i)))
			p := newPopulation(random, d.ease, 0.7)
			figures := []struct {
				name          string
				truth         float64
				given, missed float64
			}{
				{name: "success", truth: p.trueDifference(tally.successRate)},
				{name: "cost", truth: p.trueDifference(tally.costPerRun)},
				{name: "cost per accepted task", truth: p.trueDifference(tally.costPerAccepted)},
				{name: "time", truth: p.trueDifference(tally.secondsPerRun)},
			}
			for seed := range int64(*simulations) {
				diff := compare(Audited, Native, d.simulate(random, p, map[Arm]int{Native: 0, Audited: 1}), seed)
				for n, e := range []Estimate{diff.Success, diff.Cost, diff.PerAccepted, diff.Seconds} {
					if e.Low != nil {
						figures[n].given++
					}
					if e.misses(figures[n].truth) {
						figures[n].missed++
					}
				}
			}
			for _, f := range figures {
				coverage := 1 - f.missed/f.given
				t.Logf("%s: %s: %.1f%% of %.0f intervals hold %.3f", d, f.name, 100*coverage, f.given, f.truth)
				if least, most := d.wantedCoverage(f.name); !(coverage >= least && coverage <= most) {
					t.Errorf("the intervals of %s do not hold the truth about 95%% of the time", f.name)
				}
			}
		})
	}
}

// The intervals resample tasks. This test shows that the simulation would notice if they resampled runs.
func TestResamplingRunsWouldMakeIntervalsTooNarrow(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	p := newPopulation(random, 0, 0.7)
	missed := 0
	const trials = 100
	for seed := range int64(trials) {
		runs := armTallies{Native: {}, Audited: {}}
		for n := range 10 {
			task := p[random.IntN(len(p))]
			for repeat := range 10 {
				name := fmt.Sprint(n, repeat)
				runs[Native][name] = task[0].run(random)
				runs[Audited][name] = task[1].run(random)
			}
		}
		if compare(Audited, Native, runs, seed).Success.misses(p.trueDifference(tally.successRate)) {
			missed++
		}
	}
	t.Logf("%d of %d intervals missed", missed, trials)
	if missed < trials/8 {
		t.Error("the simulated runs of a task are not alike enough to tell tasks from runs")
	}
}

// gainRate returns the share of simulated trials that declare any gain.
func (d design) gainRate(random *rand.Rand, p population, behavesAs map[Arm]int, trials int) float64 {
	declared := 0
	for seed := range int64(trials) {
		r := Report{Seed: seed}
		r.recommend(d.simulate(random, p, behavesAs))
		gained := r.Recommended != Native
		for _, diff := range r.Differences {
			gained = gained || diff.Verdict == Gain
		}
		if gained {
			declared++
		}
	}
	return float64(declared) / float64(trials)
}

func TestIdenticalArmsGainNoMoreThanByChance(t *testing.T) {
	for i, d := range designs {
		t.Run(d.String(), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(3, uint64(i)))
			identicalArms := map[Arm]int{Native: 0, Audited: 0, Routed: 0, Guarded: 0}
			rate := d.gainRate(random, newPopulation(random, d.ease, 0), identicalArms, *simulations)
			t.Logf("%s: %.1f%% of trials declared a gain among four identical arms", d, 100*rate)
			if rate > reportAlpha+slack() {
				t.Error("that is more than chance")
			}
		})
	}
}

func TestALargeGainIsFound(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 0))
	p := newPopulation(random, -1, 2.5)
	rate := design{tasks: 20, repeats: 3}.gainRate(random, p, map[Arm]int{Native: 0, Audited: 1}, *simulations/4)
	t.Logf("%.0f%% of trials found a gain of %s", 100*rate, formatPoints(p.trueDifference(tally.successRate)))
	if rate < 0.8 {
		t.Error("that is too few")
	}
}
