package trial

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// Slot names one run.
type Slot struct {
	Task   string `json:"task"`
	Arm    Arm    `json:"arm"`
	Repeat int    `json:"repeat"`
}

func (s Slot) String() string { return fmt.Sprintf("%s, arm %s, repeat %d", s.Task, s.Arm, s.Repeat) }

// order runs the arms of a task back to back, so that a provider's bad hour
// falls on all alike, and shuffles tasks and arms afresh for each repeat. It
// sorts by a hash, so adding a task, an arm or a repeat reorders no others.
func (s *Suite) order(arms []Arm, repeats int) []Slot {
	var slots []Slot
	ranks := map[Slot][]byte{}
	for repeat := 1; repeat <= repeats; repeat++ {
		for _, t := range s.Tasks {
			for _, arm := range arms {
				block := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", s.Seed, repeat, t.Name))
				within := sha256.Sum256(append(block[:], arm...))
				slot := Slot{t.Name, arm, repeat}
				slots = append(slots, slot)
				ranks[slot] = slices.Concat(block[:], within[:])
			}
		}
	}
	slices.SortFunc(slots, func(a, b Slot) int { return cmp.Or(a.Repeat-b.Repeat, bytes.Compare(ranks[a], ranks[b])) })
	return slots
}

// task is nil if the suite has none of that name.
func (s *Suite) task(name string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Name == name }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

// terms is a digest of what a run's result depends on, as far as the suite says.
func (s *Suite) terms(slot Slot) string {
	t := s.task(slot.Task)
	known := catalog.New(nil, config.Config{Harness: s.Harness})
	terms := []any{t, t.source.digest, s.Limits}
	for _, e := range s.Routes.policy(slot.Arm).Entries {
		price, _ := s.Price.For(e.Use)
		entry, _ := known.Find(e.Use.Harness()) // One that only the user defines adds nothing.
		terms = append(terms, e.Duty, e.Phase, e.Risk, e.Use, price, entry.Headless)
	}
	text, _ := json.Marshal(terms) // Its numbers are finite.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
