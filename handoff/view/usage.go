package view

import (
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
)

// Usage is what the agents of one task, or of all tasks, have used.
type Usage struct {
	ByHarness []UsageRow `json:"by_harness"`
	// ByTask and ByStep have a row for each harness that worked on a task or a step.
	ByTask []UsageRow `json:"by_task"`
	ByStep []UsageRow `json:"by_step"`
	// Total has no tokens, because models count them differently.
	Total UsageRow `json:"total"`
}

// UsageRow is a sum. A figure is nil if it is known for no part of the sum.
type UsageRow struct {
	Task contract.TaskID `json:"task,omitempty"`
	Step contract.StepID `json:"step,omitempty"`
	// Title is the step's, or in ByTask the task's.
	Title   string `json:"title,omitempty"`
	Harness string `json:"harness,omitempty"`
	// Unattended is true for the headless turns of rounds, audits and reviews.
	Unattended bool `json:"unattended"`

	Tokens  *contract.Tokens `json:"tokens"`
	Seconds float64          `json:"seconds"`
	Dollars *float64         `json:"cost_usd"`
	// These are true if the figure leaves out work for which it is unknown.
	TokensArePartial bool `json:"tokens_partial"`
	CostIsPartial    bool `json:"cost_partial"`
}

// Lines lays the usage out in tables: by harness, and then by step or by task. The lines are safe to show.
func (u *Usage) Lines(byTask bool) []string {
	if len(u.ByHarness) == 0 {
		return []string{"No agent has reported any usage yet."}
	}
	rows := u.harnessTable()
	if byTask {
		rows = append(rows, groupedTable("Task", u.ByTask, func(row UsageRow) string { return row.Task.String() + " " + row.Title })...)
	} else if slices.ContainsFunc(u.ByStep, func(row UsageRow) bool { return row.Step != 0 }) {
		rows = append(rows, groupedTable("Step", u.ByStep, UsageRow.stepName)...)
	}
	if u.Total.CostIsPartial {
		rows = append(rows, []string{""}, []string{"? is unknown, and + leaves that out. A [price] turns tokens into a cost."})
	}

	labelWidth := 0
	for _, row := range rows {
		if len(row) > 1 {
			labelWidth = max(labelWidth, utf8.RuneCountInString(row[0]))
		}
	}
	var lines []string
	for _, row := range rows {
		line := row[0]
		if len(row) > 1 {
			line = fmt.Sprintf("%-*s %7s %7s %7s %9s %9s", labelWidth, row[0], row[1], row[2], row[3], row[4], row[5])
		}
		lines = append(lines, line)
	}
	return lines
}

// harnessTable returns a heading, a row for each harness, and the total if there are several.
func (u *Usage) harnessTable() [][]string {
	table := [][]string{usageHeading("Harness")}
	for _, row := range u.ByHarness {
		table = append(table, row.cells(row.who()))
	}
	if len(u.ByHarness) > 1 {
		table = append(table, []string{"Total", "", "", "", u.Total.timeText(), u.Total.costText()})
	}
	return table
}

func (r UsageRow) stepName() string {
	if r.Step == 0 {
		return "No step"
	}
	return r.Step.String() + " " + r.Title
}

// groupedTable returns a blank row and a heading, and then each title above the rows of its harnesses.
func groupedTable(heading string, rows []UsageRow, title func(UsageRow) string) [][]string {
	table := [][]string{{""}, usageHeading(heading)}
	for i, row := range rows {
		if i == 0 || title(row) != title(rows[i-1]) {
			table = append(table, []string{redact.Line(title(row))})
		}
		table = append(table, row.cells("  "+row.who()))
	}
	return table
}

func usageHeading(first string) []string {
	return []string{first, "Input", "Cached", "Output", "Time", "Cost"}
}

func (r UsageRow) who() string {
	if r.Unattended {
		return redact.Line(r.Harness) + ", unattended"
	}
	return redact.Line(r.Harness)
}

func (r UsageRow) cells(label string) []string {
	if r.Tokens == nil {
		return []string{label, "?", "?", "?", r.timeText(), r.costText()}
	}
	cells := []string{label}
	for _, count := range []int{r.Tokens.Input, r.Tokens.Cached, r.Tokens.Output} {
		cells = append(cells, markPartial(shortCount(count), r.TokensArePartial))
	}
	return append(cells, r.timeText(), r.costText())
}

func (r UsageRow) timeText() string {
	return time.Duration(r.Seconds * float64(time.Second)).Round(time.Second).String()
}

func (r UsageRow) costText() string {
	if r.Dollars == nil {
		return "?"
	}
	return markPartial(contract.FormatDollars(*r.Dollars), r.CostIsPartial)
}

func markPartial(figure string, isPartial bool) string {
	if isPartial {
		return figure + "+"
	}
	return figure
}

func shortCount(count int) string {
	switch {
	case count >= 999_950:
		return fmt.Sprintf("%.1fM", float64(count)/1e6)
	case count >= 1000:
		return fmt.Sprintf("%.1fk", float64(count)/1e3)
	}
	return strconv.Itoa(count)
}
