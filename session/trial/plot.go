package trial

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// These are the edges of a plot's area, in the units of the SVG's viewBox. Y grows downwards.
const (
	plotLeft   = 44.0
	plotRight  = 376.0
	plotTop    = 16.0
	plotBottom = 226.0
)

// plot is a scatter plot of each arm's success against its cost in dollars or in time.
type plot struct {
	Title, Axis    string
	XTicks, YTicks []tick
	Dots           []dot
	Frontier       []dot // the dots on the Pareto frontier, from left to right
	Missing        []Arm // the arms whose cost is unknown
}

type tick struct {
	At    float64
	Label string
}

// dot is one arm in a plot.
type dot struct {
	Arm            Arm
	Tip            string // the tooltip
	X, Y           float64
	Low, High      float64 // the Y positions of the ends of the success interval
	LabelX, LabelY float64
	Best           bool // whether the dot is on the frontier
}

// An axisScale chooses the distance between ticks, and their format, for values up to largest.
type axisScale func(largest float64) (step float64, format formatter)

// tickStep returns 1, 2 or 5 times a power of ten, such that at most four steps reach largest.
func tickStep(largest float64) float64 {
	const maxSteps = 4
	if largest <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(largest/maxSteps)))
	for _, multiple := range []float64{1, 2, 5} {
		if maxSteps*multiple*power >= largest {
			return multiple * power
		}
	}
	return 10 * power
}

func dollarAxis(largest float64) (float64, formatter) {
	step := tickStep(largest)
	decimals := 0
	if step < 1 {
		decimals = max(2, int(math.Ceil(-math.Log10(step)-epsilon)))
	}
	return step, func(v float64) string { return "$" + strconv.FormatFloat(v, 'f', decimals, 64) }
}

// timeAxis counts in seconds up to three minutes, and in minutes beyond that.
func timeAxis(largest float64) (float64, formatter) {
	const minute = 60
	unit, suffix := 1.0, " s"
	if largest > 3*minute {
		unit, suffix = minute, " min"
	}
	return tickStep(largest/unit) * unit, func(v float64) string { return formatNumber(new(v/unit)) + suffix }
}

// newPlot plots each arm's success against the figure that costOf returns.
func (r *Report) newPlot(title, axisTitle string, costOf func(*ArmSummary) *float64, scale axisScale) plot {
	const headroom = 1.05 // keeps the rightmost dot off the edge
	largest := 0.0
	for _, arm := range r.Arms {
		if cost := costOf(&arm); cost != nil {
			largest = max(largest, *cost*headroom)
		}
	}
	step, format := scale(largest)
	steps := max(math.Ceil(largest/step), 1)
	toX := func(cost float64) float64 { return plotLeft + cost/(steps*step)*(plotRight-plotLeft) }
	toY := func(share float64) float64 { return plotBottom - share*(plotBottom-plotTop) }

	p := plot{Title: title, Axis: axisTitle}
	for i := range int(steps) + 1 {
		cost := float64(i) * step
		p.XTicks = append(p.XTicks, tick{At: toX(cost), Label: format(cost)})
	}
	for _, share := range []float64{0, 0.25, 0.5, 0.75, 1} {
		p.YTicks = append(p.YTicks, tick{At: toY(share), Label: formatPercent(share)})
	}

	for _, arm := range r.Arms {
		cost := costOf(&arm)
		if cost == nil {
			p.Missing = append(p.Missing, arm.Arm)
			continue
		}
		d := dot{Arm: arm.Arm, Tip: arm.Description, X: toX(*cost), Y: toY(*arm.Success.Value)}
		d.Low, d.High = d.Y, d.Y
		if arm.Success.Low != nil {
			d.Low, d.High = toY(*arm.Success.Low), toY(*arm.Success.High)
		}
		p.Dots = append(p.Dots, d)
	}
	p.placeLabels()
	p.findFrontier()
	return p
}

func (p *plot) findFrontier() {
	for i := range p.Dots {
		d := &p.Dots[i]
		d.Best = !slices.ContainsFunc(p.Dots, d.isDominatedBy)
		if d.Best {
			p.Frontier = append(p.Frontier, *d)
		}
	}
	slices.SortFunc(p.Frontier, func(a, b dot) int { return cmp.Compare(a.X, b.X) })
}

// isDominatedBy reports whether other is at least as high and as far left as d, and not in the same spot.
func (d *dot) isDominatedBy(other dot) bool {
	isNoWorse := other.X <= d.X+epsilon && other.Y <= d.Y+epsilon
	return isNoWorse && other.X+other.Y < d.X+d.Y-2*epsilon
}

type point struct{ x, y float64 }

// labelOffsets are the positions to try for a label, relative to its dot, best first.
var labelOffsets = []point{{13, 11}, {-13, 11}, {13, -9}, {-13, -9}, {26, 11}, {-26, 11}, {26, -9}, {-26, -9}}

// A label keeps these distances from other things in the plot.
const (
	pointGap     = 13 // from a dot or another label
	intervalGapX = 7  // from the side of an interval's line
	intervalGapY = 6  // from the end of an interval's line
)

// placeLabels puts each label at the first free offset, or at the last offset if none is free.
func (p *plot) placeLabels() {
	var occupied []point
	for _, d := range p.Dots {
		occupied = append(occupied, point{d.X, d.Y})
	}
	for i := range p.Dots {
		d := &p.Dots[i]
		var label point
		for _, offset := range labelOffsets {
			label = point{d.X + offset.x, d.Y + offset.y}
			if p.labelFits(label, occupied) {
				break
			}
		}
		d.LabelX, d.LabelY = label.x, label.y
		occupied = append(occupied, label)
	}
}

func (p *plot) labelFits(label point, occupied []point) bool {
	isCrowded := slices.ContainsFunc(occupied, func(other point) bool {
		return math.Hypot(other.x-label.x, other.y-label.y) < pointGap
	})
	isOnInterval := slices.ContainsFunc(p.Dots, func(d dot) bool {
		return math.Abs(d.X-label.x) < intervalGapX && label.y > d.High-intervalGapY && label.y < d.Low+intervalGapY
	})
	isInsideAxes := label.y < plotBottom && label.x > plotLeft
	return isInsideAxes && !isCrowded && !isOnInterval
}
