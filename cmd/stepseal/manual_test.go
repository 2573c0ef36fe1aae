package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md from the commands")

const manualHeader = `# Commands

This page is generated from the commands' own help by ` + "`make docs`" + `.

Ids are short: tasks ` + "`t1`, steps `s1`, checkpoints `c1`, inbox items `i1`. `s1`, `S1` and `1`" + ` name the same step.
No command prompts when standard input is not a terminal.

A command marked as a write takes two more flags. ` + "`--expect-version N`" + ` refuses it unless the task is at that version.
With ` + "`--key K`" + `, a repeat returns the first result and changes nothing.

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

func writeManualEntry(b *strings.Builder, cmd *cobra.Command) {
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
		for _, block := range []string{cmd.Example, cmd.LocalFlags().FlagUsages()} {
			if block != "" {
				fmt.Fprintf(b, "\n```\n%s\n```\n", strings.TrimRight(block, "\n"))
			}
		}
	}
	byName := func(a, b *cobra.Command) int { return strings.Compare(a.Name(), b.Name()) }
	for _, sub := range slices.SortedFunc(slices.Values(cmd.Commands()), byName) {
		writeManualEntry(b, sub)
	}
}

func TestTheManualMatchesTheCommands(t *testing.T) {
	const path = "../../docs/cli.md"
	var b strings.Builder
	b.WriteString(manualHeader)
	writeManualEntry(&b, rootCommand(new(app)))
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
