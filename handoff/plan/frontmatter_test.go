package plan

import (
	"fmt"
	"testing"
)

func TestFrontMatterBelowATitleIsNotText(t *testing.T) {
	expectWork(t, map[string]string{
		"# Ours\n\n---\nname: Loans\nstatus: done\n---\n## Step 1: Lend\n## Step 2: Renew\n": "pending Lend\npending Renew\n" +
			"warning: The file calls itself done, but marks no step as done.\n",
	})
}

func TestAToDoGetsTheChecksOfItsSection(t *testing.T) {
	const want = "pending %s\npending %s $(make test)\n"
	const sections = "## Step 1: Tables\n\n## Step 2: Pages\nRun `make test`.\n"
	for _, titles := range [][2]string{{"Model", "Routes"}, {"Prepare", "Step 2 - routes"}} {
		text := "---\ntodos:\n  - content: " + titles[0] + "\n  - content: " + titles[1] + "\n---\n" + sections
		expectEqual(t, titles[1], formatWork(parse(t, text, Options{})), fmt.Sprintf(want, titles[0], titles[1]))
	}
}
