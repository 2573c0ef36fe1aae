package main

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

func helpOf(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if code := execute(t.Context(), &app{stdout: &out, stderr: &out}, append(args, "--help")); code != 0 {
		t.Fatalf("the help of %q exited %d\n%s", args, code, &out)
	}
	return out.String()
}

func TestTheHelpListsEachCommandOnce(t *testing.T) {
	help := helpOf(t)
	for _, cmd := range rootCommand(new(app)).Commands() {
		listing := regexp.MustCompile(`(?m)^  (stepseal )?` + cmd.Name() + ` `)
		if count := len(listing.FindAllString(help, -1)); count != 1 && !cmd.Hidden {
			t.Errorf("the help lists %s %d times; add it to one section in rootCommand", cmd.Name(), count)
		}
	}
}

func TestEveryHelpFitsANarrowTerminal(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		for line := range strings.SplitSeq(helpOf(t, strings.Fields(cmd.CommandPath())[1:]...), "\n") {
			if utf8.RuneCountInString(line) > helpWidth {
				t.Errorf("the help of %s has a line of over %d columns:\n%s", cmd.CommandPath(), helpWidth, line)
			}
		}
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				check(sub)
			}
		}
	}
	check(rootCommand(new(app)))
}
