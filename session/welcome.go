package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// withWelcome has a shell open with the step in hand. It is a person's packet.
func withWelcome(ctx context.Context, ctl *control.Controller, spec *Spec, argv []string) ([]string, error) {
	if _, live := ctl.ActiveTask(&spec.Call); !live || len(spec.Args) > 0 {
		return argv, nil
	}
	state, err := ctl.ReadState(ctx, &spec.Call)
	if err != nil {
		return nil, err
	}
	short := func(text string) string { return ansi.Truncate(redact.Line(text), 300, "…") }
	lines := []string{fmt.Sprintf("Task %s  %s", state.Task.ID, short(state.Task.Title))}
	if step := state.Task.Contract.Next(); step != nil && !state.Drift.BranchChanged {
		lines = append(lines, fmt.Sprintf("Step %s  %s", step.ID, short(step.Title)))
		if len(step.Checks) > 0 {
			lines = append(lines, "Check    "+short(view.Codes(step.Checks)))
		}
		lines = append(lines, "", fmt.Sprintf("Do the step here. Then press %s and v, or type: stepseal step verify %s", spec.Config.Leader, step.ID))
	} else {
		lines = append(lines, "`stepseal task resume` says where it stands.")
	}
	return append([]string{"/bin/sh", "-c", `printf '%s\n\n' "$0"; exec "$@"`, strings.Join(lines, "\n")}, argv...), nil
}
