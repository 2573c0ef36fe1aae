package plan

import (
	"strings"
	"testing"
)

func TestImportingAgainKeepsToTheSameSteps(t *testing.T) {
	const steps = "## Steps\n1. Add loans\n2. Add fines\n"
	last := LastImport{Reading: "by-list", Titles: []string{"Add loans", "Add fines"}}
	for text, want := range map[string]string{
		"## Steps\n1. [x] Add loans\n2. Add fines\n":                                         "claimed Add loans\npending Add fines\n",
		"## Steps\n- [x] Add loans\n- Add fines\n":                                           "claimed Add loans\npending Add fines\n",
		"## Done\n- Add loans\n## Next\n- Add fines\n":                                       "claimed Add loans\npending Add fines\n",
		steps + "## Implementation order\n1. Add a test\n2. Run it\n3. Fix it\n4. Ship it\n": "pending Add loans\npending Add fines\n",
		"## Steps\n1. Add mail\n2. Add search\n": "pending Add mail\npending Add search\n" +
			"warning: Most of the steps of the last import have been reworded or removed.\n",
	} {
		p := parse(t, text, Options{LastImport: func(string) LastImport { return last }})
		expectEqual(t, text, formatWork(p), want)
	}
}

func TestAnUnknownReadingIsCalledOne(t *testing.T) {
	_, err := Parse("## Tasks\n- [ ] Lend\n", Options{Name: "plan", Select: "by-table"})
	if err == nil || !strings.Contains(err.Error(), `has no reading named "by-table"`) {
		t.Errorf("the error is %v", err)
	}
}
