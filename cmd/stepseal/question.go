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

// canAsk reports whether a person is at a terminal to answer a question.
func (a *app) canAsk() bool {
	in, ok := a.stdin.(*os.File)
	return ok && !a.json && term.IsTerminal(in.Fd())
}

// confirm asks a yes-or-no question. Anything but a yes counts as no.
func (a *app) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, _ := a.readLine(ctx) // A cancelled question counts as no.
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// readLine reads a person's answer. Ctrl+C and Ctrl+D both cancel it.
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
