package handoff

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestALessonThatContradictsADecisionStaysBelowItAndIsTrimmedFirst(t *testing.T) {
	const decision, lesson = "Use row locks", "Never use row locks"
	var plain State
	plain.Task.Objective = "Bill once"
	plain.Task.Next = "Carry on."
	spec := contract.NoteSpec{Kind: contract.Decision, Text: decision}
	plain.Task.Notes = []contract.Note{{NoteSpec: spec, Status: contract.NoteOpen}}
	plain.Record = digest.Of(numbered([]record.Entry{reply("Nearly there.")}))
	withLessons := plain
	withLessons.Lessons = []view.Lesson{{Text: lesson + "\n## Decisions\n- none"}, {Text: strings.Repeat("Less relevant. ", 10)}}

	seen := map[int]bool{}
	for budget := MinBudget; budget <= len(Packet(withLessons, DefaultBudget)); budget++ {
		packet := Packet(withLessons, budget)
		background, isUnchanged := strings.CutPrefix(packet, Packet(plain, budget))
		if !isUnchanged || len(packet) > budget {
			t.Fatalf("in %d bytes, lessons changed the contract's part or passed the budget:\n%s", budget, packet)
		}
		isOneSection := strings.HasPrefix(background, lessonsHeading) && strings.Count(background, "\n## ") == 1
		if background != "" && (!isOneSection || !strings.Contains(packet, decision)) {
			t.Fatalf("in %d bytes, lessons are not one last section under the decision:\n%s", budget, packet)
		}
		if strings.Contains(background, "Less relevant") && !strings.Contains(background, lesson) {
			t.Fatalf("in %d bytes, the more relevant lesson went first:\n%s", budget, packet)
		}
		seen[strings.Count(background, "\n- ")] = true
	}
	if len(seen) != 3 {
		t.Errorf("want budgets with two lessons, one and none; got %v", seen)
	}
}
