package testreport

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/joshdk/go-junit"
)

var junitOutcomes = map[junit.Status]Outcome{
	junit.StatusPassed: Passed, junit.StatusFailed: Failed, junit.StatusError: Failed, junit.StatusSkipped: Skipped,
}

// ReadJUnit reads a report in JUnit's XML format.
func ReadJUnit(xml []byte) (Report, error) {
	if !bytes.Contains(xml, []byte("<testsuite")) {
		return Report{}, errors.New("it has no test suite")
	}
	// The library reads only the tests inside a suite, and node puts some directly under the root.
	xml = bytes.ReplaceAll(xml, []byte("<testsuites"), []byte("<testsuite"))
	xml = bytes.ReplaceAll(xml, []byte("</testsuites"), []byte("</testsuite"))
	suites, err := junit.Ingest(xml)
	if err != nil {
		return Report{}, err
	}
	report := Report{Runners: []string{JUnit}, Counted: true, Named: true}
	report.addSuites(suites)
	return report, nil
}

func (r *Report) addSuites(suites []junit.Suite) {
	for _, suite := range suites {
		for _, test := range suite.Tests {
			outcome := junitOutcomes[test.Status]
			if outcome == Failed && strings.HasPrefix(test.Message, "collection failure") {
				r.Broken = true
				continue
			}
			r.name(cmp.Or(test.Classname, suite.Name), test.Name, outcome)
			r.count(outcome, 1)
		}
		r.addSuites(suite.Suites)
	}
}
