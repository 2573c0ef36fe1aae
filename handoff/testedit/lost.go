package testedit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// Lost lists the tests that ran in one report and did not pass in a later one.
// A test that was renamed, moved or merged into another is not lost.
func (w *Work) Lost(before, after testreport.Report) []contract.LostTest {
	if !before.Found() {
		return nil
	}
	if !before.Cut && !before.RanNothing() && (after.Cut || !after.Found()) {
		return []contract.LostTest{{Name: "the end of the suite", Fate: contract.TestGone}}
	}
	c := &comparison{work: w, before: before, after: after, old: w.oldDefinitions(), current: w.newDefinitions()}
	c.passed = passedDefinitions(after)
	c.findHeirs()
	if before.Named && after.Named {
		return c.byName()
	}
	return c.byCount()
}

// comparison compares the reports of two runs.
type comparison struct {
	work          *Work
	before, after testreport.Report
	old, current  definitionSet
	passed        map[string]bool   // the names of the definitions that passed in the later run
	skipped       map[string]bool   // the stable names of the tests that it skipped
	leaves        map[string]string // the last part of each fresh name
	// heirs holds the words of the tests that the work wrote or rewrote, and that ran.
	heirs map[string]bool
	// fresh lists the names that only the later run has, and that no earlier test has claimed yet.
	fresh []string
}

func (c *comparison) findHeirs() {
	c.heirs = map[string]bool{}
	inherit := func(file, text string) {
		for w := range substance(file, text) {
			c.heirs[w] = true
		}
	}
	for _, d := range c.current.all {
		i, isOld := c.old.first[d.name]
		isSame := isOld && c.old.all[i].body == d.body && c.old.all[i].file == d.file
		if !isSame && (!c.after.Named || c.passed[d.name]) {
			inherit(d.file, d.body)
		}
	}
	if len(c.heirs) == 0 {
		return
	}
	// Their tables and helpers may be outside them.
	_, added := c.work.changedLines()
	for _, l := range added {
		inherit(l.file, l.text)
	}
}

var exampleLine = lazy.Regexp(` \(line \d+\)`)

// stableName leaves out what changes when other lines of a file do.
func stableName(test testreport.Test) string { return exampleLine().ReplaceAllString(test.Name, "") }

func (c *comparison) byName() []contract.LostTest {
	type place struct{ suite, name string }
	unclaimed := map[place]int{}
	for _, test := range c.after.With(testreport.Passed) {
		unclaimed[place{test.Suite, stableName(test)}]++
	}
	var missing []testreport.Test
	for _, test := range c.before.Tests {
		at := place{test.Suite, stableName(test)}
		unclaimed[at]--
		didNotLoad := test.Outcome == testreport.Failed && (NamesFile(test.Name) || (c.before.Broken && c.old.find(test.Name) == nil))
		if unclaimed[at] < 0 && test.Outcome != testreport.Skipped && !didNotLoad {
			missing = append(missing, test)
		}
	}
	c.leaves = map[string]string{}
	for _, test := range c.after.With(testreport.Passed) {
		if at := (place{test.Suite, stableName(test)}); unclaimed[at] > 0 {
			unclaimed[at]--
			c.fresh = append(c.fresh, at.name)
			c.leaves[at.name] = lastPart(at.name)
		}
	}
	// Tests that kept their names take those first, so that no other can.
	missing = slices.DeleteFunc(missing, func(test testreport.Test) bool {
		own := stableName(test)
		return c.claim(func(name string) bool { return name == own })
	})

	c.skipped = map[string]bool{}
	for _, test := range c.after.With(testreport.Skipped) {
		c.skipped[stableName(test)] = true
	}
	var lost []contract.LostTest
	for _, test := range missing {
		name := test.String()
		isCase := slices.ContainsFunc(lost, func(parent contract.LostTest) bool {
			rest, ok := strings.CutPrefix(name, parent.Name)
			return ok && strings.HasPrefix(rest, "/")
		})
		switch {
		case isCase:
		case c.isSkipped(test):
			lost = append(lost, contract.LostTest{Name: name, Fate: contract.TestSkipped})
		case !c.livesOn(stableName(test)):
			lost = append(lost, contract.LostTest{Name: name, Fate: contract.TestGone})
		}
	}
	return lost
}

func (c *comparison) isSkipped(test testreport.Test) bool {
	return c.skipped[stableName(test)] || (c.after.Skipped > c.before.Skipped && c.gainedSkip(c.old.find(test.Name)))
}

var skipMark = lazy.Regexp(`(?i)skip|xfail|expectedFailure|#\[ignore|\.todo\b|\bx(it|test)\(`)

func (c *comparison) gainedSkip(old *definition) bool {
	if old == nil || skipMark().MatchString(old.body) {
		return false
	}
	current := c.current.find(old.name)
	return current != nil && skipMark().MatchString(current.body)
}

// claim takes the first fresh name that matches, and reports whether there was one.
func (c *comparison) claim(matches func(name string) bool) bool {
	i := slices.IndexFunc(c.fresh, matches)
	if i >= 0 {
		c.fresh = slices.Delete(c.fresh, i, i+1)
	}
	return i >= 0
}

var hasCases = lazy.Regexp(`\.Run\(|parametrize|\.each\b|\bt\.test\(`)

// livesOn reports whether a test that the later run does not name ran in another form.
func (c *comparison) livesOn(name string) bool {
	parts := nameParts(name)
	leaf := c.work.newName(parts[len(parts)-1])
	if c.claim(func(other string) bool { return c.leaves[other] == leaf }) {
		return true // It moved to another group, or its parameters are written differently.
	}

	old := c.old.find(name)
	if old == nil {
		// Its name is made at run time, so any new name beside it may be its own.
		isGroup := slices.ContainsFunc(c.before.Tests, func(test testreport.Test) bool { return strings.HasPrefix(test.Name, name+" > ") })
		return isGroup || c.claim(func(other string) bool { return c.work.ChangesTests() || nameParts(other)[0] == parts[0] })
	}
	current := c.current.find(name)
	if current == nil || !c.passed[current.name] {
		return old.livesOnIn(c.heirs) && len(c.heirs) > 0
	}
	// One case of a test that still runs has gone.
	if c.claim(current.defines) {
		return true
	}
	isFlattened := hasCases().MatchString(old.body) && !hasCases().MatchString(current.body)
	return isFlattened && old.livesOnIn(c.heirs)
}

func lastPart(name string) string {
	parts := nameParts(name)
	return parts[len(parts)-1]
}

// byCount compares runs that do not name every test. The tests' source says which ones the counts are about.
func (c *comparison) byCount() []contract.LostTest {
	ranBefore := c.before.Passed + c.before.Failed
	isCounted := c.before.Counted && c.after.Counted
	hasNewTests := slices.ContainsFunc(c.current.all, func(d definition) bool { return c.old.find(d.name) == nil })
	if isCounted && c.after.Passed >= ranBefore && !hasNewTests {
		return nil
	}

	var lost []contract.LostTest
	merged := 0
	for _, old := range c.old.all {
		switch {
		case c.gainedSkip(&old) && (!isCounted || c.after.Skipped > c.before.Skipped):
			lost = append(lost, contract.LostTest{Name: old.name, Fate: contract.TestSkipped})
		case c.current.find(old.name) != nil:
		case old.livesOnIn(c.heirs) && len(c.heirs) > 0:
			merged++
		default:
			lost = append(lost, contract.LostTest{Name: old.name, Fate: contract.TestGone})
		}
	}
	if missing := ranBefore - merged - c.after.Passed; len(lost) == 0 && isCounted && missing > 0 {
		name := fmt.Sprintf("a part of the suite (%d of %s)", missing, contract.Count(ranBefore, "test"))
		return []contract.LostTest{{Name: name, Fate: contract.TestGone}}
	}
	return lost
}

// AnyPassed reports whether a report shows one of the named definitions as passed.
func AnyPassed(report testreport.Report, names []string) bool {
	passed := passedDefinitions(report)
	return slices.ContainsFunc(names, func(name string) bool { return passed[name] })
}

// AreAllNew reports whether a report names every test that passed, and the work added each of them.
func (w *Work) AreAllNew(report testreport.Report) bool {
	isNew := map[string]bool{}
	for _, name := range w.NewNames() {
		isNew[name] = true
	}
	return report.Named && !slices.ContainsFunc(report.With(testreport.Passed), func(test testreport.Test) bool {
		return !slices.ContainsFunc(definingNames(test.Name), func(name string) bool { return isNew[name] })
	})
}
