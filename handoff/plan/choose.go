package plan

import (
	"cmp"
	"fmt"
	"strings"
)

// This file chooses the reading to import: the one that the user selects, the one that holds the
// steps of the last import, or else the best.

// LastImport is how a file was read when it was last imported.
type LastImport struct {
	Reading string   // the reading's name, or "" if the file has not been imported
	Titles  []string // the titles of its steps
}

// chooseReading warns if the choice is its own and is in doubt.
func (b *builder) chooseReading(ranked []*reading) (*reading, error) {
	chosen := withName(ranked, b.Select)
	b.selectApplied = chosen != nil
	if chosen == nil && b.LastImport != nil {
		chosen = b.readingAsBefore(ranked, b.LastImport(b.Name))
	}
	b.readingWasGiven = chosen != nil
	if chosen == nil {
		if len(ranked) == 0 || ranked[0].score <= 0 {
			return nil, b.noStepsError(ranked)
		}
		chosen = ranked[0]
		b.warnOfDoubt(ranked)
	}

	for _, r := range ranked {
		if r == chosen || r.isWorthOffering(ranked[0]) {
			b.Readings = append(b.Readings, r.summary())
		}
	}
	b.Reading = chosen.name
	b.Format = chosen.format
	return chosen, nil
}

func withName(readings []*reading, name string) *reading {
	return firstWhere(readings, func(r *reading) bool { return strings.EqualFold(r.name, name) })
}

// readingAsBefore returns the reading that has the most of the last import's steps, or nil. The name
// alone would not do, because a list or a log that is added to the file may take that name over.
func (b *builder) readingAsBefore(ranked []*reading, last LastImport) *reading {
	if last.Reading == "" || len(ranked) == 0 {
		return nil
	}
	wanted := normalizedSet(last.Titles)
	named := withName(ranked, last.Reading)
	chosen := cmp.Or(named, ranked[0])
	most := chosen.countTitlesIn(wanted)
	for _, r := range ranked {
		if most == len(wanted) {
			break
		}
		count := r.countTitlesIn(wanted)
		if count > most {
			chosen = r
			most = count
		}
	}
	hasUnderAThird := 3*most < len(wanted)
	switch {
	case hasUnderAThird:
		b.warn("Most of the steps of the last import have been reworded or removed.")
		if named != nil && named.score > 0 && named != ranked[0] && named.onlyRestatesWork() {
			return named // Only the user would have chosen such a reading.
		}
		return nil
	case chosen != ranked[0] && chosen.score <= 0 && ranked[0].score > 0:
		b.warn("It is read by its %s, as at the last import. `--select %s` reads its %s.", chosen.what, ranked[0].name, ranked[0].what)
	}
	return chosen
}

func normalizedSet(titles []string) map[string]bool {
	set := map[string]bool{}
	for _, title := range titles {
		set[normalize(title)] = true
	}
	return set
}

// countTitlesIn returns how many of the normalized titles the reading has.
func (r *reading) countTitlesIn(wanted map[string]bool) int {
	count := 0
	for title := range normalizedSet(r.titles()) {
		if wanted[title] {
			count++
		}
	}
	return count
}

// noStepsError explains that no reading fits, and says what can be done about it.
func (b *builder) noStepsError(unlikelyReadings []*reading) error {
	hint := "ask your agent to read it and call `propose_steps`, or write each step like `- [ ] Title`"
	if len(unlikelyReadings) > 0 {
		first := unlikelyReadings[0]
		hint += fmt.Sprintf("; or take the %s from line %d, with --select %s", first.what, first.line(), first.name)
	}
	err := b.errorAt(1, "this is not a plan in which stepseal can find steps")
	if len(b.Skipped) > 0 {
		err = b.errorAt(b.Skipped[0].Line, "there is no step, only %s", b.Skipped[0].What)
	}
	return noSteps{err.Try("%s", hint)}
}

// noSteps is the error for a Markdown file that is sound, but that no reading fits.
type noSteps struct{ error }

func (e noSteps) Unwrap() error { return e.error }
