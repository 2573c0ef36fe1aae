package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/stepseal/stepseal/handoff/fault"
)

// canAsk reports whether someone is there to answer a question.
func (a *app) canAsk() bool {
	in, ok := a.stdin.(*os.File)
	return ok && !a.json && term.IsTerminal(in.Fd())
}

// agrees asks a question whose safe answer is no.
func (a *app) agrees(ctx context.Context, question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, _ := a.readLine(ctx) // No answer is no.
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// readLine reads a person's answer. Ctrl+C and Ctrl+D both cancel.
func (a *app) readLine(ctx context.Context) (string, error) {
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := bufio.NewReader(a.stdin).ReadString('\n'); err == nil {
			lines <- strings.TrimSpace(line)
		}
	}()
	select {
	case line, ok := <-lines:
		if ok {
			return line, nil
		}
	case <-ctx.Done():
	}
	return "", fault.New(fault.Failed, "cancelled; nothing was changed")
}
