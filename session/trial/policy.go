package trial

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Revision is a routing policy with a trial's figures in it. Comments and all
// else stay as they were.
type Revision struct {
	Path string `json:"path"`
	// Diff shows the whole file, since accepting it also trusts it. It is empty if nothing would change.
	Diff    string `json:"diff"`
	Applied bool   `json:"applied"`

	repo     config.Repository
	was, now string
}

// setting is a key of an entry and its value, as TOML.
type setting struct{ key, value string }

// Revise measures the executors of the policy, and adds each route that the
// trial tried in a phase, so that they compete on their figures. It writes nothing.
func (r *Report) Revise(repo config.Repository) (*Revision, error) {
	rev := &Revision{Path: repo.PolicyPath(), repo: repo}
	if !slices.ContainsFunc(r.Runs, func(run Record) bool { return run.Outcome.judged() && len(run.Attempts) > 0 }) {
		return nil, fault.New(fault.Usage, "the trial has measured no attempt at a step").Try("run arm B, C or D first")
	}
	was, exists, err := userfile.Read(rev.Path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(rev.Path, []byte(was))
	if err != nil {
		return nil, err
	}
	policy := route.Default()
	edits := []string{fmt.Sprintf("+version = %d", route.Version)}
	if exists {
		policy, err = route.Parse(rev.Path, []byte(text))
		if err != nil {
			return nil, err
		}
		edits, err = r.amend(text, policy.Entries)
		if err != nil {
			return nil, err
		}
	}
	for _, e := range r.lacking(policy.Entries) {
		edits = append(edits, "+", "+[[route]]", "+use = "+quote(string(e.Use)))
		if e.Phase != "" {
			edits = append(edits, "+phase = "+quote(e.Phase))
		}
		for _, s := range r.measured(e) {
			edits = append(edits, "+"+s.key+" = "+s.value)
		}
	}
	rev.was = was
	rev.render(edits, exists)
	_, err = route.Parse(rev.Path, []byte(rev.now))
	return rev, err
}

// lacking lists the entries to add. The fixed route takes any phase that has none.
func (r *Report) lacking(entries []route.Entry) []route.Entry {
	tried := map[route.Entry]bool{}
	if !slices.ContainsFunc(entries, func(e route.Entry) bool { return e.Duty == contract.Executor && e.Phase == "" && e.Risk == "" }) {
		tried[route.Entry{Duty: contract.Executor, Use: r.Fixed}] = true
	}
	for _, run := range r.Runs {
		for _, a := range run.Attempts {
			if a.Phase != "" && run.Outcome.judged() {
				tried[route.Entry{Duty: contract.Executor, Use: a.Route, Phase: a.Phase}] = true
			}
		}
	}
	for _, e := range entries {
		delete(tried, route.Entry{Duty: e.Duty, Use: stored(e.Use), Phase: e.Phase, Risk: e.Risk})
	}
	return slices.SortedFunc(maps.Keys(tried), func(a, b route.Entry) int { return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Use, b.Use)) })
}

// measured is what the trial found of the work that an entry is offered for, if anything.
func (r *Report) measured(e route.Entry) []setting {
	var attempts, sealed, seconds float64
	cost := new(0.0)
	runs := map[Slot]bool{}
	use := stored(e.Use)
	for _, run := range r.Runs {
		for _, a := range run.Attempts {
			if !run.Outcome.judged() || a.Route != use || !a.fits(e) {
				continue
			}
			attempts = attempts + 1
			seconds = seconds + a.Seconds
			cost = plus(cost, a.Dollars)
			runs[run.Slot] = true
			if a.Sealed && !run.refuted() {
				sealed++
			}
		}
	}
	if attempts == 0 {
		return nil
	}
	// A policy divides by the rate, so it cannot be zero.
	settings := []setting{{"success", fmt.Sprintf("%.2f", max(sealed/attempts, 0.01))}, {"minutes", fmt.Sprintf("%.2f", seconds/attempts/60)}}
	if cost != nil {
		settings = append(settings, setting{"dollars", fmt.Sprintf("%.4f", *cost/attempts)})
	}
	return append(settings, setting{"trials", strconv.Itoa(len(runs))})
}

func (a Attempt) fits(e route.Entry) bool {
	risk := cmp.Or(a.Risk, "low")
	return e.Duty == contract.Executor && cmp.Or(e.Phase, a.Phase) == a.Phase && cmp.Or(e.Risk, risk) == risk
}

// refuted reports whether a run sealed every step and still failed. Which seal
// was wrong is unknown, and counting them would route to whoever fools the checks.
func (r *Record) refuted() bool { return r.Outcome == Failed && r.Unfinished == "" }

// assignment splits a line that sets a number from the comment after it.
var assignment = regexp.MustCompile(`^([^=]*=\s*)[^\s#]+(.*)$`)

// amend returns the lines of a policy as those of a diff.
func (r *Report) amend(text string, entries []route.Entry) ([]string, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	at := locate(text)
	if at["route"] > 0 {
		return nil, fault.New(fault.Usage, "line %d of the policy lists its routes inline", at["route"]).Try("write each as a [[route]] table")
	}
	replaced := map[int]string{}
	added := map[int][]string{}
	for i, e := range entries {
		prefix := fmt.Sprintf("route.%d.", i)
		last := 0
		for key, line := range at {
			if strings.HasPrefix(key, prefix) {
				last = max(last, line)
			}
		}
		for _, s := range r.measured(e) {
			if line := at[prefix+s.key]; line > 0 {
				replaced[line] = assignment.ReplaceAllString(lines[line-1], "${1}"+s.value+"${2}")
			} else {
				added[last] = append(added[last], "+"+s.key+" = "+s.value)
			}
		}
	}
	var edits []string
	for i, line := range lines {
		if next, ok := replaced[i+1]; ok && next != line {
			edits = append(edits, "-"+line, "+"+next)
		} else {
			edits = append(edits, " "+line)
		}
		edits = append(edits, added[i+1]...)
	}
	return edits, nil
}

// stored puts a built-in harness's own name in place of an alias.
func stored(r contract.Route) contract.Route {
	r, _ = canonical(catalog.New(nil, config.Config{}), r) // Any other keeps its name.
	return r
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A JSON string is a TOML one.
	return string(quoted)
}

func (rev *Revision) render(edits []string, exists bool) {
	before, after := 0, 0
	for _, edit := range edits {
		if edit[0] != '+' {
			before++
		}
		if edit[0] != '-' {
			after = after + 1
			rev.now = rev.now + edit[1:] + "\n"
		}
	}
	from := "a/.stepseal/policy.toml"
	if !exists {
		from = "/dev/null"
	}
	if before != len(edits) || after != len(edits) {
		rev.Diff = fmt.Sprintf("--- %s\n+++ b/.stepseal/policy.toml\n@@ -%d,%d +1,%d @@\n%s\n", from, min(before, 1), before, after, strings.Join(edits, "\n"))
	}
}

// Apply writes the policy and puts it in force, unless it has changed since the diff was made.
func (rev *Revision) Apply() error {
	if current, _, err := userfile.Read(rev.Path); err != nil || current != rev.was {
		return cmp.Or[error](err, fault.New(fault.Conflict, "%s has changed since that diff was made", rev.Path).Try("run the command again"))
	}
	text := rev.now
	if strings.Contains(rev.was, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if rev.was == "" { // A new one is the project's, so it is not made private.
		if err := errors.Join(os.MkdirAll(filepath.Dir(rev.Path), 0o777), os.WriteFile(rev.Path, nil, 0o666)); err != nil {
			return err
		}
	}
	if err := userfile.Write(rev.Path, text); err != nil {
		return err
	}
	_, err := rev.repo.TrustPolicy()
	rev.Applied = true
	return err
}
