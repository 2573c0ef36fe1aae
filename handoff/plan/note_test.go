package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestASectionIsKnownByItsCueWords(t *testing.T) {
	for want, names := range map[cue]string{
		{kind: kindDone}: "Recent work completed|✅ What shipped in the last session|3. Delivered|Changes this session|Context: what has been built|" +
			"已完成的工作|今回やったこと|완료된 작업|Что было сделано|Trabajo realizado|O que foi feito|Erledigte Aufgaben|Ce qui a été fait",
		{kind: kindNow}: "In flight|Currently working on|В работе|进行中",
		{kind: kindNext}: "What's left: v0.5|Sprint 5 — Next steps|What still needs to happen|Priorities for the next session|Next steps for a future agent|" +
			"下一步|残タスク|남은 작업|Что осталось|Tareas pendientes|Próximos passos|Nächste Schritte|Reste à faire",
		{kind: kindDone, isWeak: true}: "Recent changes|Bugs fixed|Earlier work",
		{kind: kindNext, isWeak: true}: "Known follow-ups|Not yet implemented|Resume checklist",
		{kind: kindLater}:              "Future work|Ideas",
		{kind: kindState}:              "Current state|Where things stand",
		{kind: kindDecision}:           "Key decisions made|Decisions made this session",
		{kind: kindRisk}:               "Blockers / Risks|Remaining risks",
		{kind: kindAside}: "Files changed this session|Tests completed|Commands for the next agent|What not to do|Definition of done|" +
			"Notes for next session|Next.js setup|修改的文件",
		{}: "Search (done)|Completed orders page|Built with|What works",
	} {
		for name := range strings.SplitSeq(names, "|") {
			if got := cueOfName(name); got != want {
				t.Errorf("%q has the cue %v, want %v", name, got, want)
			}
		}
	}
}

// expectNotes reads each text below the title of a note.
func expectNotes(t *testing.T, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		expectEqual(t, text, formatSteps(parse(t, "# Handoff\n\n"+text, Options{Select: byLabels.name})), want)
	}
}

func TestTheEntriesOfASectionAreFoundInAnyShape(t *testing.T) {
	const done, next = "## Done\n- Loans\n", "## Next steps\n- Add fines\n"
	const both = "claimed Loans\npending Add fines\n"
	expectNotes(t, map[string]string{
		// Subheadings are pieces of work, or only group them.
		"## What we built\n### 1. Loans\n- A model\n- A route\n" + next:                              both,
		"## What we built\n### Loans\n- A model\n- A route\n### Test results\n- 12 pass\n" + next:    both,
		"## What we built\n### Backend\n- Loans\n" + next:                                            both,
		"## What we built\n### Loans\n- A model\n### Mail\n- A queue\n### Fixes\n- A typo\n" + next:  "claimed Loans\nclaimed Mail\nclaimed Fixes\npending Add fines\n",
		done + "## Remaining\n### High priority\n1. Add fines\n### Later\n2. Add mail\n":             both,
		done + "## Remaining\n### Priority 1: Add fines\n1. Store a rate\n2. Charge it\n":            both,
		done + "## Remaining\n### The desk\n- Add fines\n":                                           both,
		done + "## Remaining\n### P1: The desk\n- [ ] Add fines\n":                                   both,
		done + "## Remaining\n### Fines\n- They are in pence\n- They grow daily\n":                   "claimed Loans\npending Fines\n",
		done + "## Next: Add fines\nThey are in pence.\n### Schema\nOne column.\n":                   both,
		done + "## Next steps\n1. Add fines\n### Background\n- They are in pence\n":                  both,
		"## Shipped\n| PR | Commit | Summary |\n|-|-|-|\n| #4 | `ab12cd3` | Loans |\n" + next:        both,
		done + "## Next steps\n**Add fines**\n- in pence\n\n**Add mail**\n- daily\n":                 both + "pending Add mail\n",
		done + "## Next steps\n**Add fines** now.\n- in pence\n\n**Add mail** too.\n":                "claimed Loans\npending Add fines now.\npending Add mail too.\n",
		done + "## Next steps\nIn this order:\n1. Add fines\n\n**Files:**\n- fine.go\n":              both,
		done + "## Next steps\n1. Add fines\n\nThe rate is here:\n```\n10\n```\n2. Add mail\n":       both + "pending Add mail\n",
		done + "## Next steps\n1. Add fines\n   - [x] Store a rate\n   - in pence\n":                 "claimed Loans\npending Add fines <\nclaimed Store a rate\n",
		done + "## Next step\nAdd fines.\n\n- They are in pence\n":                                   both,
		done + "## Next steps\nAdd fines.\n\nThey are in pence.\n\nThen add mail.\n":                 both + "pending Then add mail\n",
		done + "## Next steps\nSee the tracker.\n## Now\nFines.\n":                                   "claimed Loans\nactive Fines\n",
		done + "## Next steps\n- Add fines\n- Optional extras: colour\n- Add mail (later)\n":         both,
		"## Done\n**P0: Safety**\n1. Loans\n\n**P1: Speed**\n2. Mail\n" + next:                       "claimed Loans\nclaimed Mail\npending Add fines\n",
		done + "## Next steps\nIn the order that the notes of the design give:\n1. Add fines\n":      both,
		done + "## Next steps\n### Add file upload\n### Tests\n### Key files\n":                      "claimed Loans\npending Add file upload\npending Tests\n",
		done + "## Next task: Sprint 1\n### Charges\n1. Add fines\n":                                 both,
		"Done:\n- Loans\nNext:\n- Add fines\n":                                                       both,
		"Done:\n- Loans\nNext:\n- Add fines\nNotes:\n- Be kind\n":                                    both,
		"DONE\n- Loans\n\nNEXT STEPS\n- Add fines\n\nNOTES\n- Be kind\n":                             both,
		"Completed: 2026-03-01\n\ndone: Loans\nnext: Add fines\n":                                    both,
		"## Done\n| Task | Status |\n|-|-|\n| Loans | ✅ |\n| Mail | pending |\n## Next\n- Fines ✅\n": "claimed Loans\npending Mail\nclaimed Fines\n",
	})
}

func TestANotesStepsComeFromTheSectionsThatMostSurelyHoldThem(t *testing.T) {
	const done, next = "## Done\n- Loans\n", "## Next steps\n- Add fines\n"
	const both = "claimed Loans\npending Add fines\n"
	const older, newer = "## 2026-03-01\n### Done\n- Shelves\n### Next\n- Add loans\n", "## 2026-03-02\n### Done\n- Loans\n### Next\n- Add fines\n"
	expectNotes(t, map[string]string{
		older + newer: both,
		newer + older: both,
		"**Next:** Add fines\n" + done + "## Not done\n- Mail\n":                          "pending Add fines\nclaimed Loans\npending Mail\n",
		"## Last session\n### Done\n- Loans\n### Next\n- Add fines\n### Stack\n- Go\n":    both,
		"## Status\n- [ ] T1 Loans\n  - [x] T2 Model\n" + next:                            "pending Loans <T2\nclaimed Model\npending Add fines\n",
		"## Session 1\nNext: Add loans\n## Session 2\nDone: Loans\nNext: Add fines\n":     both,
		done + next + "## Follow-ups\n- Fines are missing\n":                              both,
		done + "## Follow-ups\n- Add fines\n":                                             both,
		"**Next:** the fines\n" + done + next:                                             both,
		done + next + "## Summary\n### What was done\n- The lending\n":                    both,
		"## What was built\nA small library.\n" + next:                                    "pending Add fines\n",
		"## Current state\n- All tests pass\n## Files changed\n- a.go\n" + next:           "pending Add fines\n",
		"## Status\n| Phase | Status |\n|-|-|\n| Loans | ✅ |\n" + next:                    both,
		"## Status\n- ✅ Loans\n- ⏳ Mail\n" + next:                                         "claimed Loans\npending Mail\npending Add fines\n",
		done + "## Desk\n- [ ] Add fines\n":                                               both,
		done + next + "## Checklist for a new session\n- [ ] Read this\n":                 both,
		done + "## The plan\n### Step 1: Add fines\n### Step 2: Add mail\n":               both + "pending Add mail\n",
		done + "## Known issues\n- Add fines\n":                                           both,
		done + next + "## Design\n### Shelves\nNext: the aisle\n## Task 1\nDone: a map\n": both,
	})
}

func TestANoteIsWarnedOfOnlyWhereItsReadingMayBeWrong(t *testing.T) {
	const done, next = "## Done\n- Loans\n", "## Next steps\n1. Add fines\n2. Add mail\n"
	for text, want := range map[string]string{
		done + next: "",
		"## What we did\n### 1. Loans\n1. Add a model\n2. Add a route\n" + next:                       "",
		done + next + "## Rules\n1. Run the tests\n2. Keep it small\n":                                "",
		done + next + "## Current state\n" + strings.Repeat("It is a long story. ", 50):               "",
		done + next + "## For the desk\n- Add a bell\n- Move the chair\n":                             "The list from line 8 looks like work",
		done + next + "## Backlog\n- A bell\n":                                                        "The entries from line 8 are left out",
		"## Backlog\n- A bell\n" + done + "## Now\n- Fines\n":                                         "The entries from line 3 are imported as steps, although",
		"## Done\n### Loans\n- A model\n- A route\n" + next:                                           "The heading on line 3 is imported as one step",
		done + "## Next\n### Fines\n- Store a rate\n- Show it\n":                                      "Each item under the heading on line 5",
		done + "## Next\n### Option A: Fines\n### Option B: Mail\n":                                   "The heading on line 5 is imported as a step, but may be one of",
		done + next + "### The desk\nIt needs a bell.\n":                                              "The section on line 7 may be work",
		done + "## Remaining work\n- 12 pages have no title\n- The desk is too small\n- It is dark\n": "The list from line 5 is imported as steps, but",
		done + next + "## Remaining tasks\n- Add the fines\n":                                         "Line 8 repeats line 5",
		done + next + "## Remaining tasks\n- Charge for late books\n":                                 "The lists from lines 5 and 8 may describe the same work",
		done + "## Next steps\nAll is well here.\n":                                                   "The text on line 5 is imported as a step, but",
	} {
		warnings := strings.Join(parse(t, "# Handoff\n"+text, Options{}).Warnings, "\n")
		if !strings.HasPrefix(warnings, want) || (want == "" && warnings != "") {
			t.Errorf("%q gave the warnings %q, want %q", text, warnings, want)
		}
	}
}

func TestWhatIsNoStepOfANoteIsKept(t *testing.T) {
	p := parse(t, "# Handoff\n- Goal: Lend books\n- Key decisions:\n  - Use pence\n## Done\n- Loans\n\nThey took a day.\n## Next\n### Soon\n- Add fines\n"+
		"## Risks\n### Mail\n- It is slow\n## Setup\nPort: 80\n\n**Keys:**\n- one\n## Acceptance criteria\n- [ ] It lends\n", Options{})
	var got []string
	for _, n := range p.Notes {
		got = append(got, fmt.Sprintf("%s: %s", n.Kind, n.Text))
	}
	expectEqual(t, "notes", strings.Join(got, "|"),
		"decision: Use pence|remark: Done: They took a day.|risk: It is slow|remark: Setup: Port: 80\n**Keys:**\n- one")
	expectEqual(t, "the rest", fmt.Sprint(p.Objective, "|", p.Steps[1].Phase, "|",
		p.Criteria[0].Text, "|", len(p.Skipped)), "Lend books|Soon|It lends|0")
}

func TestAPlansChangesAreNotYetMade(t *testing.T) {
	for _, heading := range []string{"Key changes", "Summary of changes", "Features to be implemented", "What gets built"} {
		p := parse(t, "# Export plan\n## "+heading+"\n- Add an exporter\n- Add a flag\n", Options{})
		expectEqual(t, heading, formatSteps(p), "pending Add an exporter\npending Add a flag\n")
	}
}

func TestALedgersLabelsAreToldFromItsEntries(t *testing.T) {
	expectWork(t, map[string]string{
		"State:\n  Done:\n    - [x] Loans\n  Now: [→] Fines\n  Next: Mail\n": "claimed Loans\nactive Fines\npending Mail\n",
		"# TODO\n- DONE: Loans\n- TODO: Fines\n":                             "claimed Loans\npending Fines\n",
		"# Handoff\n## Done\n- Loans\n- Fines (NOT finished)\n":              "claimed Loans\npending Fines (NOT finished)\n",
	})
}
