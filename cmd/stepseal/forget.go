package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/forgotten"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func forgetCommand(a *app) *cobra.Command {
	var params api.ForgetParams
	cmd := newCommand("forget", "Remove a secret from everything that stepseal has stored")
	// The usual error for an unexpected argument would print the secret.
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return fault.New(fault.Usage, "the text is read from standard input, so that your shell's history does not keep it").
			Try("run `stepseal forget` and paste it, or `stepseal forget < FILE`")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		if err := a.refuseMarkedAgent("forget a text"); err != nil {
			return err
		}
		params.Text, err = readTextToForget(ctx, a)
		if err != nil {
			return err
		}
		return forgetText(ctx, a, params)
	}
	cmd.Long = cmd.Short + `.

It reads the text from standard input. The text is replaced in tasks, recorded
conversations, logs and handoff.md, and whenever it turns up again. This cannot
be undone.

Checkpoints that hold it in a file are listed, and --yes drops them. One that
its task needs, such as a seal, is kept with the text replaced.`
	cmd.Example = `  stepseal forget                    paste one line, which is not shown
  stepseal forget --yes < token.txt`
	cmd.Flags().BoolVarP(&params.Drop, "yes", "y", false, "also drop the checkpoints that hold it, without asking")
	return cmd
}

// forgetText asks a person at a terminal about the checkpoints, once the rest is done.
func forgetText(ctx context.Context, a *app, params api.ForgetParams) error {
	result, err := call(ctx, a, api.Forget, params)
	if err != nil {
		return err
	}
	isAsking := result.CanDrop() && a.canAsk()
	err = a.print(result, func(p *page) {
		writeRemoved(p, result)
		writeHolders(p, result)
		if !isAsking {
			writeRemaining(p, result)
		}
	})
	if err != nil || !isAsking {
		return err
	}

	params.Drop = a.confirm(ctx, "\nThat cannot be undone. Go ahead?")
	if params.Drop {
		result, err = call(ctx, a, api.Forget, params)
		if err != nil {
			return err
		}
	}
	return a.printText(func(p *page) {
		if params.Drop {
			writeHolders(p, result)
		}
		writeRemaining(p, result)
	})
}

func readTextToForget(ctx context.Context, a *app) (string, error) {
	if in, ok := a.stdin.(*os.File); ok && term.IsTerminal(in.Fd()) {
		fmt.Fprint(a.stderr, "The text to forget, on one line (it is not shown): ")
		defer fmt.Fprintln(a.stderr)
		return readHiddenLine(ctx, in)
	}
	// UTF-16 takes two bytes for a character, and the host refuses what is still too long.
	content, err := io.ReadAll(io.LimitReader(a.stdin, 4*forgotten.MaxLength))
	if err != nil {
		return "", err
	}
	return textfile.Decode("standard input", content)
}

// readHiddenLine reads a line without showing it. After Ctrl+C, the terminal shows what is typed again.
func readHiddenLine(ctx context.Context, in *os.File) (string, error) {
	before, err := term.GetState(in.Fd())
	if err != nil {
		return "", err
	}
	lines := make(chan []byte, 1)
	go func() {
		line, _ := term.ReadPassword(in.Fd()) // After Ctrl+D there is no text, which the host refuses.
		lines <- line
	}()
	select {
	case line := <-lines:
		return string(line), nil
	case <-ctx.Done():
		_ = term.Restore(in.Fd(), before)
		return "", fault.New(fault.Failed, "cancelled; nothing was changed")
	}
}

func writeRemoved(p *page, f view.Forgotten) {
	var places []string
	if f.Records > 0 {
		places = append(places, contract.Count(f.Records, "stored record"))
	}
	if f.Files > 0 {
		places = append(places, contract.Count(f.Files, "file"))
	}
	if len(places) == 0 {
		p.line("No record or log holds the text. If it turns up, %s is stored in its place.", f.Marker)
	} else {
		p.line("Replaced the text with %s in %s.", f.Marker, strings.Join(places, " and "))
	}
	p.section("These checks held it, and do not run until you edit them:", f.ChangedChecks)
}

func writeHolders(p *page, f view.Forgotten) {
	heading := "These hold it in a file:"
	remedies := map[view.Remedy]string{view.RemedyDrop: "can be dropped", view.RemedyRewrite: "needed; can be kept without the text"}
	if f.Dropped {
		heading = "These held it in a file:"
		remedies = map[view.Remedy]string{view.RemedyDrop: "dropped", view.RemedyRewrite: "needed, so kept without the text"}
	}
	remedies[view.RemedyNone] = "left, since your own commits hold it"

	// Neighbours with the same files and remedy share a line.
	var lines []string
	for rest := f.Checkpoints; len(rest) > 0; {
		first := rest[0]
		var ids []contract.CheckpointID
		for len(rest) > 0 && rest[0].Task == first.Task && rest[0].Remedy == first.Remedy && slices.Equal(rest[0].Files, first.Files) {
			ids = append(ids, rest[0].ID)
			rest = rest[1:]
		}
		lines = append(lines, fmt.Sprintf("%s of task %s, in %s (%s)", contract.Join(ids), first.Task, contract.Join(first.Files), remedies[first.Remedy]))
	}
	for _, other := range f.OtherCopies {
		lines = append(lines, fmt.Sprintf("%s (%s)", other, remedies[view.RemedyDrop]))
	}
	p.section(heading, lines)
}

func writeRemaining(p *page, f view.Forgotten) {
	if f.CanDrop() {
		p.line("To do that, give the text to `stepseal forget --yes`.")
	}
	var pushed []string
	for _, task := range f.Pushed {
		pushed = append(pushed, fmt.Sprintf("task %s; to delete it there: git push REMOTE :%s", task.Task, task.Ref))
	}
	p.section("It has already been pushed, or came in a pull, with:", pushed)
	p.section("It is still in:", f.Remaining)
	p.line("")
	p.line("Backups and the agents' own transcripts keep what they had. If it is a secret, change it.")
}
