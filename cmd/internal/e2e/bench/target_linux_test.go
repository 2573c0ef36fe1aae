package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
)

// figure is a result that has a target.
type figure struct {
	benchmark, what string
	got, target     float64
}

// figures are judged at the end, because a benchmark that fails prints nothing it measured.
var figures []figure

func TestMain(m *testing.M) {
	code := m.Run()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, f := range figures {
		verdict := "met"
		if f.got > f.target {
			verdict = "MISSED"
			code = 1
		}
		fmt.Fprintf(table, "%s\t%s\t%.2f\tat most %g\t%s\n", f.benchmark, f.what, f.got, f.target, verdict)
	}
	_ = table.Flush() // There is nowhere else to say so.
	os.Exit(code)
}

// atMost fails the run if a figure misses its target.
func atMost(b *testing.B, what string, got, target float64) {
	figures = append(figures, figure{strings.TrimPrefix(b.Name(), "Benchmark"), what, got, target})
}

// report gives a figure that has no target.
func report(b *testing.B, unit string, got float64) {
	b.ReportMetric(0, "ns/op") // This hides ns/op, which would be the time of the whole run.
	b.ReportMetric(got, unit)
}
