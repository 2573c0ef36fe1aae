package trial

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stepseal/stepseal/handoff/contract"
)

const unknown = "unknown"

// A formatter turns a figure into text. Unless it comes from [signed], the figure must not be negative.
type formatter func(float64) string

func formatPercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
func formatPoints(share float64) string  { return fmt.Sprintf("%.0f pt", 100*share) }
func formatCount(count float64) string   { return humanize.Comma(int64(math.RoundToEven(count))) }

// formatDollars shows three decimals below a dollar, where arms often differ by less than a cent.
func formatDollars(amount float64) string {
	if amount >= 0.01 && amount < 1 {
		return fmt.Sprintf("$%.3f", amount)
	}
	return contract.FormatDollars(amount)
}

func formatSeconds(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// formatNumber shows up to six decimals, without trailing zeros. It returns "" for nil.
func formatNumber(v *float64) string {
	if v == nil {
		return ""
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(*v, 'f', 6, 64), "0"), ".")
}

// formatIfKnown formats *v, or returns "unknown" for nil.
func formatIfKnown(format formatter, v *float64) string {
	if v == nil {
		return unknown
	}
	return format(*v)
}

// signed returns a formatter for differences. It adds a sign, unless the figure rounds to zero.
func signed(format formatter) formatter {
	return func(v float64) string {
		text := format(math.Abs(v))
		switch {
		case math.Abs(v) < epsilon || text == format(0):
			return format(0)
		case v < 0:
			return "−" + text
		}
		return "+" + text
	}
}

// identifierToWords turns a stored value like setup_failed into text for people.
var identifierToWords = strings.NewReplacer("trade_off", "trade-off", "setup_", "set-up ", "_", " ")

func (v Verdict) String() string { return identifierToWords.Replace(string(v)) }
func (o Outcome) String() string { return identifierToWords.Replace(string(o)) }
