package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md from the commands")

const manualHeader = `# Commands

This page is generated from the commands' own help by ` + "`make docs`" + `.

Ids are short: tasks ` + "`t1`, steps `s1`, checkpoints `c1`, inbox items `i1`. `s1`, `S1` and `1`" + ` name the same step.
No command prompts when standard input is not a terminal.

A command marked "A write" changes something, and takes two more flags that make it safe in scripts. With
` + "`--expect-version N`" + `, it is refused unless the task is at the version N, which ` + "`task show`" + ` prints. With ` + "`--key K`" + `, running it
again returns the first result and changes nothing.

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed, which includes a check that failed or could not run |
| 2 | Bad usage or input |
| 3 | A conflict, or the task is not at the expected version |
| 4 | Waits for a person |
| 5 | Not permitted to an agent |

With ` + "`--json`" + `, an error is ` + "`" + `{"error":{"code","message","hint"}}` + "`" + ` on standard output.
`

// visibleFlags returns the help of each flag that a command lists, by the flag's name.
func visibleFlags(cmd *cobra.Command) map[string]string {
	help := map[string]string{}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			help[f.Name] = f.Usage
		}
	})
	return help
}

// hideRepeatedFlags looks for an earlier command with three flags or more, all of which cmd has too.
// It hides those flags in cmd, and returns the sentence that stands for them.
func hideRepeatedFlags(cmd *cobra.Command, earlier []*cobra.Command) string {
	own := visibleFlags(cmd)
	for _, other := range earlier {
		shared := visibleFlags(other)
		names := slices.Collect(maps.Keys(shared))
		differs := func(name string) bool { return own[name] != shared[name] }
		if len(names) < 3 || slices.ContainsFunc(names, differs) {
			continue
		}
		for _, name := range names {
			cmd.Flag(name).Hidden = true
		}
		if len(own) > len(shared) {
			return fmt.Sprintf("It takes the flags of `%s`, and these:", other.CommandPath())
		}
		return fmt.Sprintf("It takes the flags of `%s`.", other.CommandPath())
	}
	return ""
}

func writeBlock(b *strings.Builder, text string) {
	if text != "" {
		fmt.Fprintf(b, "\n```\n%s\n```\n", strings.TrimRight(text, "\n"))
	}
}

// writeManualEntry describes a command and its subcommands. Its siblings in earlier have been described already.
func writeManualEntry(b *strings.Builder, cmd *cobra.Command, earlier []*cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasSubCommands() || cmd.Long != "" {
		cmd.DisableFlagsInUseLine = true
		text := cmd.Long
		if text == "" {
			text = cmd.Short + "."
		}
		// The header explains these two flags once. MarkHidden fails for a command that lacks them.
		isWrite := cmd.Flags().MarkHidden("expect-version") == nil && cmd.Flags().MarkHidden("key") == nil
		if !cmd.HasParent() {
			text = strings.Replace(text, firstCommands, "\n```\n"+firstCommands+"\n```", 1)
		}
		if isWrite {
			text += " (A write.)"
		}
		fmt.Fprintf(b, "\n## `%s`\n\n%s\n", cmd.UseLine(), text)
		writeBlock(b, cmd.Example)
		sameFlags := hideRepeatedFlags(cmd, earlier)
		if sameFlags != "" {
			fmt.Fprintf(b, "\n%s\n", sameFlags)
		}
		writeBlock(b, cmd.LocalFlags().FlagUsages())
	}
	byName := func(a, b *cobra.Command) int { return strings.Compare(a.Name(), b.Name()) }
	subcommands := slices.SortedFunc(slices.Values(cmd.Commands()), byName)
	for i, sub := range subcommands {
		writeManualEntry(b, sub, subcommands[:i])
	}
}

func TestTheManualMatchesTheCommands(t *testing.T) {
	const path = "../../docs/cli.md"
	var b strings.Builder
	b.WriteString(manualHeader)
	writeManualEntry(&b, rootCommand(new(app)), nil)
	if *update {
		if err := os.WriteFile(path, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(written), b.String()); diff != "" {
		t.Errorf("docs/cli.md is out of date; run `make docs`\n%s", diff)
	}
}
