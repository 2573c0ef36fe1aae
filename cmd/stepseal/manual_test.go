package main

import (
	"flag"
	"fmt"
	"os"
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
| 1 | Failed, a red or inconclusive check included |
| 2 | Bad usage or input |
| 3 | Stale version, or a conflict |
| 4 | Waits for a person |
| 5 | Not permitted to an agent |

With ` + "`--json`" + `, an error is ` + "`" + `{"error":{"code","message","hint"}}` + "`" + ` on standard output.
`

func writeManualEntry(b *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasSubCommands() || !cmd.HasParent() {
		cmd.DisableFlagsInUseLine = true
		text := cmd.Long
		if text == "" {
			text = cmd.Short + "."
		}
		// The header explains these two flags once. MarkHidden fails for a command that lacks them.
		isWrite := cmd.Flags().MarkHidden("expect-version") == nil && cmd.Flags().MarkHidden("key") == nil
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
	for _, sub := range cmd.Commands() {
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
