package plan

import (
	"strings"
	"testing"
)

func TestACloseRivalIsWarnedOf(t *testing.T) {
	const (
		changes = "## Modified files\n### 1. `loan.go`\nA loan lasts a month.\n### 2. `fine.go`\nA fine grows each day.\n"
		tasks   = "## Task 1: Add loans\nThey last a month.\n## Task 2: Add fines\nThey grow each day.\n"
		order   = "## Implementation order\n1. Add fines\n2. Add loans\n3. Build it\n"
	)
	for text, wantsWarning := range map[string]bool{
		changes + order: true,
		changes + "## Approach\n- `a.go`\n- `b.go`\n":        false,
		tasks + "## Approach\n1. Small steps\n2. No cache\n": false,
		// A finer cut of the same work is no rival.
		"## Task 1: Loans\n- [ ] Lend\n- [ ] Renew\n## Task 2: Fines\n- [ ] Charge\n": false,
	} {
		warnings := strings.Join(parse(t, text, Options{}).Warnings, "\n")
		if strings.Contains(warnings, "can be read in two ways") != wantsWarning {
			t.Errorf("%q: the warnings are %q", text, warnings)
		}
	}
}

func TestTheHigherScoreWinsOverTheLikelierStructure(t *testing.T) {
	p := parse(t, "## Step 1: A thought\n## Steps\n1. Add loans\n2. Add fines\n", Options{})
	expectEqual(t, "steps", formatSteps(p), "pending Add loans\npending Add fines\n")
	expectEqual(t, "the first reading", p.Readings[0].Name, "by-list")
}

func TestAFileThatIsOneListIsReadAsAGuess(t *testing.T) {
	p := parse(t, "- First the model\n- Then the routes\n", Options{})
	expectEqual(t, "steps", formatWork(p), "pending First the model\npending Then the routes\n"+
		"warning: Nothing in the file says where its steps are. Reading it as 2 steps in the list from line 1 is a guess.\n")
}
