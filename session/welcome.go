package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxWelcomeWidth bounds a title or a list of checks in the welcome, in cells.
const maxWelcomeWidth = 300

// withWelcome wraps a shell's command so that it first prints the task and the
// next step. The welcome does for a person what the packet does for an agent.
func (s *Session) withWelcome(ctx context.Context, argv []string) ([]string, error) {
	call := new(s.spec.Call)
	if _, active := s.ctl.ActiveTask(call); !active || len(s.spec.Args) > 0 {
		return argv, nil
	}
	state, err := s.ctl.ReadState(ctx, call)
	if err != nil {
		return nil, err
	}
	text := welcomeText(&state, s.spec.Config.Leader)
	if s.spec.Message != "" {
		text += "\n\n" + redact.Plain(s.spec.Message)
	}
	// The text is passed as an argument, so the shell never interprets it.
	wrapper := []string{"/bin/sh", "-c", `printf '%s\n\n' "$0"; exec "$@"`, text}
	return append(wrapper, argv...), nil
}

func welcomeText(state *handoff.State, leaderKey string) string {
	shorten := func(text string) string { return ansi.Truncate(redact.Line(text), maxWelcomeWidth, "…") }
	var text strings.Builder
	fmt.Fprintf(&text, "Task %s  %s\n", state.Task.ID, shorten(state.Task.Title))

	step := state.Task.CurrentStep()
	if step == nil || state.Drift.BranchChanged {
		text.WriteString("`stepseal task resume` says where it stands.")
		return text.String()
	}
	fmt.Fprintf(&text, "Step %s  %s\n", step.ID, shorten(step.Title))
	if len(step.Checks) > 0 {
		fmt.Fprintf(&text, "Check    %s\n", shorten(view.CodeSpans(step.Checks)))
	}
	fmt.Fprintf(&text, "\nDo the step here. Then press %s and v, or type: stepseal step verify %s", leaderKey, step.ID)
	return text.String()
}
