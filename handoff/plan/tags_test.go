package plan

import (
	"strings"
	"testing"
)

func TestAFenceThatIsLeftOpenHidesNoTask(t *testing.T) {
	expectWork(t, map[string]string{
		"<context>\n```\nold code\n</context>\n<task>\n<name>Lend</name>\n</task>\n": "pending Lend\n",
	})
}

func TestATaskElementGivesTheChecksInItsCriteria(t *testing.T) {
	const task = "<feature><name>Stock</name>\n</feature>\n<task>\n<name>Count</name>\n<verify><automated>make test</automated></verify>\n" +
		"<acceptance_criteria>\n  - `grep -c Count a.go` returns 1\n  - `grep -c Tally a.go` returns 0\n  - a.go contains 'Count'\n</acceptance_criteria>\n</task>\n"
	expectEqual(t, "steps", formatWork(parse(t, task, Options{})), "pending Count $(make test) $(grep -c Count a.go)\n")
}

func TestAnAutomatedCommandThatChangesThingsIsWarnedOf(t *testing.T) {
	for command, want := range map[string]string{"npx prisma db push": "", "npm ci && npm test": "npm ci && npm test", "rm -r db && make": "rm -r db && make"} {
		p := parse(t, "<task>\n<name>Store it</name>\n<verify><automated>"+command+"</automated></verify>\n</task>\n", Options{})
		expectEqual(t, command, strings.Join(p.Steps[0].Checks, "; "), want)
		if !strings.Contains(strings.Join(p.Warnings, "\n"), "changes things") {
			t.Errorf("%q gave the warnings %q", command, p.Warnings)
		}
	}
}

func TestAnAutomatedCommandThatShCannotRunIsWarnedOf(t *testing.T) {
	for command, want := range map[string]string{"diff <(ls a) <(ls b)": "not valid sh", `.\gradlew test`: "written for Windows"} {
		p := parse(t, "<task>\n<name>Store it</name>\n<verify><automated>"+command+"</automated></verify>\n</task>\n", Options{})
		if !strings.Contains(strings.Join(p.Warnings, "\n"), want) {
			t.Errorf("%q gave the warnings %q", command, p.Warnings)
		}
	}
}
