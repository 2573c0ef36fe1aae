package trial

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// PolicyRevision is a proposed change that writes measured figures into a routing
// policy. The rest of the file, including its comments, stays as it was.
type PolicyRevision struct {
	Path string `json:"path"`
	// Diff shows the whole file, because accepting the diff also trusts the whole
	// file. It is empty if nothing would change.
	Diff    string `json:"diff"`
	Applied bool   `json:"applied"`

	repo             config.Repository
	oldText, newText string
}

// policyField is one key of a [[route]] table, with its value in TOML syntax.
type policyField struct{ key, value string }

// addedLine returns the diff line that adds the field.
func (f policyField) addedLine() string { return "+" + f.key + " = " + f.value }

// measurements is a source of figures for a policy.
type measurements interface {
	// missingEntries returns the entries to add to those that a policy has.
	missingEntries(existing []route.Entry) []route.Entry
	// measuredFields returns the keys to write in an entry, or nil to leave it alone.
	measuredFields(entry route.Entry) []policyField
}

// RevisePolicy proposes a policy in which each executor has its measured figures. It
// adds an entry for each route that the trial tried in a phase, so that those routes
// compete on their figures. It writes nothing; see [PolicyRevision.Apply].
func (r *Report) RevisePolicy(repo config.Repository) (*PolicyRevision, error) {
	hasAttempts := slices.ContainsFunc(r.Runs, func(run Record) bool { return run.Outcome.isJudged() && len(run.Attempts) > 0 })
	if !hasAttempts {
		return nil, fault.New(fault.Usage, "the trial has measured no attempt at a step").Try("run arm B, C or D first")
	}
	return revisePolicy(repo, r)
}

func revisePolicy(repo config.Repository, measured measurements) (*PolicyRevision, error) {
	path := repo.PolicyPath()
	oldText, exists, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(path, []byte(oldText))
	if err != nil {
		return nil, err
	}

	// The new policy is built as the lines of a diff, each starting with "+", "-" or a space.
	policy := route.Default()
	var diffLines []string
	if exists {
		policy, err = route.Parse(path, []byte(text))
		if err != nil {
			return nil, err
		}
		diffLines, err = updateEntries(text, policy.Entries, measured)
		if err != nil {
			return nil, err
		}
	}
	missing := measured.missingEntries(policy.Entries)
	if !exists && len(missing) > 0 {
		diffLines = []string{fmt.Sprintf("+version = %d", route.Version)}
	}
	for _, entry := range missing {
		diffLines = append(diffLines, "+", "+[[route]]", "+use = "+quoteTOML(string(entry.Use)))
		if entry.Phase != "" {
			diffLines = append(diffLines, "+phase = "+quoteTOML(entry.Phase))
		}
		for _, field := range measured.measuredFields(entry) {
			diffLines = append(diffLines, field.addedLine())
		}
	}

	rev := &PolicyRevision{Path: path, repo: repo, oldText: oldText}
	rev.newText, rev.Diff = renderDiff(diffLines, exists)
	if rev.Diff == "" {
		return rev, nil
	}
	if _, err := route.Parse(path, []byte(rev.newText)); err != nil {
		return nil, err
	}
	return rev, nil
}

// missingEntries returns the entries to add to a policy: one for each route and
// phase that the trial tried, and the fixed route if the policy has no general executor.
func (r *Report) missingEntries(existing []route.Entry) []route.Entry {
	missing := map[route.Entry]bool{}
	hasGeneralExecutor := slices.ContainsFunc(existing, func(entry route.Entry) bool {
		return entry.Role == contract.Executor && entry.Phase == "" && entry.Risk == ""
	})
	if !hasGeneralExecutor {
		missing[route.Entry{Role: contract.Executor, Use: r.Fixed}] = true
	}
	for _, run := range r.Runs {
		for _, attempt := range run.Attempts {
			if attempt.Phase != "" && run.Outcome.isJudged() {
				missing[route.Entry{Role: contract.Executor, Use: attempt.Route, Phase: attempt.Phase}] = true
			}
		}
	}
	for _, entry := range existing {
		delete(missing, route.Entry{Role: entry.Role, Use: resolveBuiltinAlias(entry.Use), Phase: entry.Phase, Risk: entry.Risk})
	}
	return slices.SortedFunc(maps.Keys(missing), func(a, b route.Entry) int {
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Use, b.Use))
	})
}

// minSuccessRate keeps a measured rate above zero, because a policy divides by it.
const minSuccessRate = 0.01

// measuredFields returns the trial's figures for the attempts that an entry
// applies to, or nil if there were no such attempts.
func (r *Report) measuredFields(entry route.Entry) []policyField {
	entry.Use = resolveBuiltinAlias(entry.Use)
	var attempts []route.Attempt
	runs := map[RunKey]bool{}
	for _, run := range r.Runs {
		for _, attempt := range run.Attempts {
			if !run.Outcome.isJudged() || !entry.Covers(attempt) {
				continue
			}
			// Nobody knows which seal of such a run was wrong. Counting its seals would
			// favour the routes that fool the checks.
			attempt.Sealed = attempt.Sealed && !run.failedDespiteSealingAll()
			attempts = append(attempts, attempt)
			runs[run.RunKey] = true
		}
	}
	observed := entry.Observe(attempts)
	if observed == nil {
		return nil
	}
	if observed.Costed < observed.Attempts {
		observed.Dollars = nil
	}
	fields := append(figureFields(observed), policyField{"trials", strconv.Itoa(len(runs))})
	if entry.Rounds > 0 {
		fields = append(fields, policyField{"rounds", "0"})
	}
	return fields
}

// figureFields returns the keys that hold a route's success, time and cost.
func figureFields(observed *route.Observed) []policyField {
	success := float64(observed.Sealed) / float64(observed.Attempts)
	fields := []policyField{
		{"success", fmt.Sprintf("%.2f", max(success, minSuccessRate))},
		{"minutes", fmt.Sprintf("%.2f", observed.Minutes)},
	}
	if observed.Dollars != nil {
		fields = append(fields, policyField{"dollars", fmt.Sprintf("%.4f", *observed.Dollars)})
	}
	return fields
}

// failedDespiteSealingAll reports whether a run sealed every step and still failed its tests.
func (r *Record) failedDespiteSealingAll() bool { return r.Outcome == Failed && r.Unfinished == "" }

// numberAssignment matches a line like "success = 0.7 # note", and captures the text on each side of the number.
var numberAssignment = lazy.Regexp(`^([^=]*=\s*)[^\s#]+(.*)$`)

// updateEntries returns every line of a policy's text as diff lines, with the
// measured figures written into its entries.
func updateEntries(text string, entries []route.Entry, measured measurements) ([]string, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	lineOf := findKeyLines(text)
	if line := lineOf["route"]; line > 0 {
		return nil, fault.New(fault.Usage, "line %d of the policy lists its routes inline", line).Try("write each as a [[route]] table")
	}

	replacements := map[int]string{} // by line number
	addedAfter := map[int][]string{} // by line number
	for i, entry := range entries {
		prefix := fmt.Sprintf("route.%d.", i)
		lastLine := 0
		for key, line := range lineOf {
			if strings.HasPrefix(key, prefix) {
				lastLine = max(lastLine, line)
			}
		}
		for _, field := range measured.measuredFields(entry) {
			if line := lineOf[prefix+field.key]; line > 0 {
				replacements[line] = numberAssignment().ReplaceAllString(lines[line-1], "${1}"+field.value+"${2}")
			} else {
				addedAfter[lastLine] = append(addedAfter[lastLine], field.addedLine())
			}
		}
	}

	var diffLines []string
	for i, line := range lines {
		if replacement, ok := replacements[i+1]; ok && replacement != line {
			diffLines = append(diffLines, "-"+line, "+"+replacement)
		} else {
			diffLines = append(diffLines, " "+line)
		}
		diffLines = append(diffLines, addedAfter[i+1]...)
	}
	return diffLines, nil
}

// resolveBuiltinAlias replaces an alias of a built-in harness with its own name. Other routes are unchanged.
func resolveBuiltinAlias(use contract.Route) contract.Route {
	use, _ = canonicalRoute(catalog.New(nil, config.Config{}), use)
	return use
}

func quoteTOML(text string) string {
	quoted, _ := json.Marshal(text) // A JSON string is also a valid TOML string.
	return string(quoted)
}

// renderDiff returns the text that results from diffLines, and a unified diff
// with a single hunk. The diff is empty if no line changes.
func renderDiff(diffLines []string, fileExists bool) (newText, diff string) {
	var text strings.Builder
	oldCount, newCount := 0, 0
	for _, line := range diffLines {
		if line[0] != '+' {
			oldCount++
		}
		if line[0] != '-' {
			newCount++
			text.WriteString(line[1:] + "\n")
		}
	}
	if oldCount == len(diffLines) && newCount == len(diffLines) {
		return text.String(), ""
	}

	oldName := "a/.stepseal/policy.toml"
	if !fileExists {
		oldName = "/dev/null"
	}
	header := fmt.Sprintf("--- %s\n+++ b/.stepseal/policy.toml\n@@ -%d,%d +1,%d @@\n", oldName, min(oldCount, 1), oldCount, newCount)
	return text.String(), header + strings.Join(diffLines, "\n") + "\n"
}

// Apply writes the policy and trusts it. It fails if the file has changed since the diff was made.
func (rev *PolicyRevision) Apply() error {
	current, _, err := userfile.Read(rev.Path)
	if err != nil {
		return err
	}
	if current != rev.oldText {
		return fault.New(fault.Conflict, "%s has changed since that diff was made", rev.Path).Try("run the command again")
	}

	if rev.oldText == "" {
		// userfile.Write would make a new file private, but a policy is shared with the project.
		if err := os.MkdirAll(filepath.Dir(rev.Path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(rev.Path, nil, 0o666); err != nil {
			return err
		}
	}
	text := rev.newText
	if strings.Contains(rev.oldText, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if err := userfile.Write(rev.Path, text); err != nil {
		return err
	}
	rev.Applied = true

	_, err = rev.repo.TrustPolicy()
	return err
}
