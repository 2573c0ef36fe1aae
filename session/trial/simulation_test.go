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

// prospect is how an arm does on a task, on average.
type prospect struct{ success, dollars, seconds float64 }

// population is all the tasks that a suite could have had, so its means are the truth.
type population [][2]prospect

// newPopulation has tasks that differ widely in difficulty and size. The second
// arm is better by edge, in log-odds, and suits some tasks far more than others.
func newPopulation(random *rand.Rand, ease, edge float64) population {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	tasks := make(population, 5000)
	for i := range tasks {
		odds := ease + 1.5*random.NormFloat64()
		size := math.Exp(0.6 * random.NormFloat64())
		dearer := 1.3 * math.Exp(0.3*random.NormFloat64())
		tasks[i] = [2]prospect{
			{logistic(odds), size, 300 * size},
			{logistic(odds + edge + 1.5*random.NormFloat64()), size * dearer, 400 * size * dearer},
		}
	}
	return tasks
}

func (p population) truth(figure func(tally) ratio) float64 {
	var sums [2]tally
	for _, task := range p {
		for arm, on := range task {
			sums[arm] = sums[arm].plus(tally{runs: 1, accepted: on.success, dollars: on.dollars, seconds: on.seconds})
		}
	}
	return figure(sums[1]).value() - figure(sums[0]).value()
}

func (on prospect) run(random *rand.Rand) tally {
	luck := math.Exp(0.3*random.NormFloat64() - 0.3*0.3/2) // Its mean is 1.
	t := tally{runs: 1, dollars: on.dollars * luck, seconds: on.seconds * luck}
	if random.Float64() < on.success {
		t.accepted = 1
		t.passRate = 1
	}
	return t
}

type design struct {
	tasks, repeats int
	ease           float64 // the log-odds of success on a middling task
}

func (d design) String() string {
	return fmt.Sprintf("%d tasks, %d repeats, ease %g", d.tasks, d.repeats, d.ease)
}

var designs = []design{{6, 3, 0}, {10, 1, 0}, {10, 5, 2}, {20, 3, 0}, {50, 3, 1}}

// play simulates a trial in which each arm works as one of the population's two.
func (d design) play(random *rand.Rand, p population, like map[Arm]int) map[Arm]map[string]tally {
	tallies := map[Arm]map[string]tally{}
	for arm := range like {
		tallies[arm] = map[string]tally{}
	}
	for n := range d.tasks {
		task := p[random.IntN(len(p))]
		name := strconv.Itoa(n)
		for _, arm := range []Arm{Native, Audited, Routed, Guarded}[:len(like)] {
			for range d.repeats {
				tallies[arm][name] = tallies[arm][name].plus(task[like[arm]].run(random))
			}
		}
	}
	return tallies
}

// misses does not count an interval that is withheld, which claims nothing.
func (e Estimate) misses(truth float64) bool {
	return e.Low != nil && (truth < *e.Low || truth > *e.High)
}

// slack is how far chance alone can move a rate of one in twenty: three standard errors.
func slack() float64 { return 3 * math.Sqrt(alpha*(1-alpha)/float64(*simulations)) }

// tolerance is the coverage that is asked of a figure's intervals.
func (d design) tolerance(figure string) (least, most float64) {
	switch {
	case d.tasks < pilotTasks: // A few tasks seldom include the dear ones.
		return 0.90 - slack(), 1
	case figure == "cost per accepted task": // That of a ratio errs on the wide side.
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
				{name: "success", truth: p.truth(tally.success)}, {name: "cost", truth: p.truth(tally.cost)},
				{name: "cost per accepted task", truth: p.truth(tally.perAccepted)}, {name: "time", truth: p.truth(tally.time)},
			}
			for seed := range int64(*simulations) {
				diff := compare(Audited, Native, d.play(random, p, map[Arm]int{Native: 0, Audited: 1}), seed)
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
				if least, most := d.tolerance(f.name); !(coverage >= least && coverage <= most) {
					t.Errorf("the intervals of %s do not hold the truth about 95%% of the time", f.name)
				}
			}
		})
	}
}

// This is the mistake that the intervals avoid, and shows that the simulation would catch it.
func TestResamplingRunsWouldClaimTooMuch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	p := newPopulation(random, 0, 0.7)
	missed := 0
	const trials = 100
	for seed := range int64(trials) {
		runs := map[Arm]map[string]tally{Native: {}, Audited: {}}
		for n := range 10 {
			task := p[random.IntN(len(p))]
			for repeat := range 10 {
				name := fmt.Sprint(n, repeat)
				runs[Native][name] = task[0].run(random)
				runs[Audited][name] = task[1].run(random)
			}
		}
		if compare(Audited, Native, runs, seed).Success.misses(p.truth(tally.success)) {
			missed++
		}
	}
	t.Logf("%d of %d intervals missed", missed, trials)
	if missed < trials/8 {
		t.Error("the simulated runs of a task are not alike enough to tell tasks from runs")
	}
}

// gains is the share of simulated trials that declare any gain.
func (d design) gains(random *rand.Rand, p population, like map[Arm]int, trials int) float64 {
	declared := 0
	for seed := range int64(trials) {
		r := Report{Seed: seed}
		r.advise(d.play(random, p, like))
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
			rate := d.gains(random, newPopulation(random, d.ease, 0), map[Arm]int{Native: 0, Audited: 0, Routed: 0, Guarded: 0}, *simulations)
			t.Logf("%s: %.1f%% of trials declared a gain among four identical arms", d, 100*rate)
			if rate > alpha+slack() {
				t.Error("that is more than chance")
			}
		})
	}
}

func TestALargeGainIsFound(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 0))
	p := newPopulation(random, -1, 2.5)
	rate := design{tasks: 20, repeats: 3}.gains(random, p, map[Arm]int{Native: 0, Audited: 1}, *simulations/4)
	t.Logf("%.0f%% of trials found a gain of %s", 100*rate, points(p.truth(tally.success)))
	if rate < 0.8 {
		t.Error("that is too few")
	}
}
