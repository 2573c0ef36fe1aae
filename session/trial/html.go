package trial

import (
	"cmp"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/assets"
)

// WriteHTML writes one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"px": func(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) },
		// worded says which columns hold text and not figures.
		"worded": func(t Table, column int) bool {
			return slices.Contains([]string{"Arm", "Arms", "Route", "Task", "Outcome"}, t.Head[column])
		},
	}).Parse(assets.TrialPage)
	if err != nil {
		return err
	}
	runs := Table{Title: "Every run, in order", Head: []string{"Task", "Arm", "Repeat", "Tests passed", "Cost", "Time", "Outcome"}}
	for _, run := range r.Runs {
		passed := "not run"
		if run.PassRate != nil {
			passed = percent(*run.PassRate)
		}
		cost := run.Spend.String()
		if run.Dollars != nil {
			cost = dollars(*run.Dollars)
		}
		row := cells(run.Task, string(run.Arm), strconv.Itoa(run.Repeat), passed, cost, duration(run.Seconds))
		runs.Rows = append(runs.Rows, append(row, Cell{run.Outcome.String(), run.Reason}))
	}
	return page.Execute(w, struct {
		*Report
		Plots []plot
		Every Table
	}{r, []plot{
		r.plot("Success against cost", "Mean cost of a run", func(s *Summary) *float64 { return s.Cost.Value }, dollarAxis),
		r.plot("Success against time", "Mean time of a run", func(s *Summary) *float64 { return s.Seconds.Value }, timeAxis),
	}, runs})
}

// The edges of a plot's area, in the units of its viewBox.
const plotLeft, plotRight, plotTop, plotBottom = 44.0, 376.0, 16.0, 226.0

// plot shows each arm's success against one kind of cost.
type plot struct {
	Title, Axis    string
	XTicks, YTicks []tick
	Dots           []dot
	Frontier       []dot // from left to right
	Missing        []Arm
}

type tick struct {
	At    float64
	Label string
}

type dot struct {
	Arm            Arm
	Tip            string
	X, Y           float64
	Low, High      float64 // the interval of its success
	LabelX, LabelY float64
	Best           bool // no arm in this plot is both higher and further left
}

// An axis chooses the step between its ticks, and how to write them.
type axis func(largest float64) (step float64, label unit)

// roundStep covers largest in at most four steps of 1, 2 or 5 times a power of ten.
func roundStep(largest float64) float64 {
	if largest <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(largest/4)))
	for _, times := range []float64{1, 2, 5} {
		if 4*times*power >= largest {
			return times * power
		}
	}
	return 10 * power
}

func dollarAxis(largest float64) (float64, unit) {
	step := roundStep(largest)
	places := 0
	if step < 1 {
		places = max(2, int(math.Ceil(-math.Log10(step)-dust)))
	}
	return step, func(v float64) string { return "$" + strconv.FormatFloat(v, 'f', places, 64) }
}

func timeAxis(largest float64) (float64, unit) {
	size := 1.0
	name := " s"
	if largest > 180 {
		size = 60
		name = " min"
	}
	return roundStep(largest/size) * size, func(v float64) string { return number(new(v/size)) + name }
}

func (r *Report) plot(title, axisTitle string, cost func(*Summary) *float64, scale axis) plot {
	p := plot{Title: title, Axis: axisTitle}
	largest := 0.0
	for _, s := range r.Arms {
		if v := cost(&s); v != nil {
			largest = max(largest, *v*1.05)
		}
	}
	step, label := scale(largest)
	steps := max(math.Ceil(largest/step), 1)
	x := func(v float64) float64 { return plotLeft + v/(steps*step)*(plotRight-plotLeft) }
	y := func(share *float64) float64 { return plotBottom - *share*(plotBottom-plotTop) }
	for i := range int(steps) + 1 {
		p.XTicks = append(p.XTicks, tick{x(float64(i) * step), label(float64(i) * step)})
	}
	for _, share := range []float64{0, 0.25, 0.5, 0.75, 1} {
		p.YTicks = append(p.YTicks, tick{y(&share), percent(share)})
	}
	for _, s := range r.Arms {
		v := cost(&s)
		if v == nil {
			p.Missing = append(p.Missing, s.Arm)
			continue
		}
		d := dot{Arm: s.Arm, Tip: s.Description, X: x(*v), Y: y(s.Success.Value)}
		d.Low, d.High = d.Y, d.Y
		if s.Success.Low != nil {
			d.Low, d.High = y(s.Success.Low), y(s.Success.High)
		}
		p.Dots = append(p.Dots, d)
	}
	p.arrange()
	return p
}

// arrange finds the frontier, and puts each label where it is clear of the rest.
func (p *plot) arrange() {
	var taken [][2]float64
	for _, d := range p.Dots {
		taken = append(taken, [2]float64{d.X, d.Y})
	}
	for i := range p.Dots {
		d := &p.Dots[i]
		d.Best = !slices.ContainsFunc(p.Dots, func(o dot) bool { return o.X <= d.X+dust && o.Y <= d.Y+dust && o.X+o.Y < d.X+d.Y-2*dust })
		for _, offset := range [][2]float64{{13, 11}, {-13, 11}, {13, -9}, {-13, -9}, {26, 11}, {-26, 11}, {26, -9}, {-26, -9}} {
			d.LabelX = d.X + offset[0]
			d.LabelY = d.Y + offset[1]
			crowded := slices.ContainsFunc(taken, func(at [2]float64) bool { return math.Hypot(at[0]-d.LabelX, at[1]-d.LabelY) < 13 })
			crossed := slices.ContainsFunc(p.Dots, func(o dot) bool { return math.Abs(o.X-d.LabelX) < 7 && d.LabelY > o.High-6 && d.LabelY < o.Low+6 })
			if !crowded && !crossed && d.LabelY < plotBottom && d.LabelX > plotLeft {
				break
			}
		}
		taken = append(taken, [2]float64{d.LabelX, d.LabelY})
		if d.Best {
			p.Frontier = append(p.Frontier, *d)
		}
	}
	slices.SortFunc(p.Frontier, func(a, b dot) int { return cmp.Compare(a.X, b.X) })
}
