package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/redact"
)

// print prints a result: as JSON with --json, and otherwise as the text that writeText writes.
func (a *app) print(value any, writeText func(*page)) error {
	if a.json {
		return a.printJSON(value)
	}
	return a.printText(writeText)
}

// printText prints the text that writeText writes. With --json it prints nothing,
// so that the output stays one JSON value.
func (a *app) printText(writeText func(*page)) error {
	if a.json {
		return nil
	}
	var p page
	writeText(&p)
	_, err := io.WriteString(a.stdout, p.String())
	return err
}

func (a *app) printJSON(value any) error {
	// replaceNilSlices needs a copy that it can modify.
	settable := reflect.New(reflect.TypeOf(value)).Elem()
	settable.Set(reflect.ValueOf(value))
	replaceNilSlices(settable)

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(settable.Interface()); err != nil {
		return err
	}
	_, err := out.WriteTo(a.stdout)
	return err
}

// replaceNilSlices makes every nil slice empty, so that scripts get [] and never null.
func replaceNilSlices(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			replaceNilSlices(v.Elem())
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				replaceNilSlices(field)
			}
		}
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			replaceNilSlices(v.Index(i))
		}
	}
}

// page collects text for a terminal. It removes escape sequences from everything that is written to it.
type page struct{ out strings.Builder }

func (p *page) String() string { return p.out.String() }

// line writes exactly one line. Line breaks in the arguments become spaces.
func (p *page) line(format string, args ...any) {
	p.out.WriteString(strings.TrimRight(oneLine(fmt.Sprintf(format, args...)), " ") + "\n")
}

func oneLine(text string) string { return strings.ReplaceAll(redact.Plain(text), "\n", " ") }

// block writes text of any number of lines, each with a prefix.
func (p *page) block(prefix, text string) {
	for line := range strings.Lines(redact.Plain(text)) {
		p.out.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// section writes a blank line, a heading and indented lines. It writes nothing if there are no lines.
func (p *page) section(heading string, lines []string) {
	if len(lines) > 0 {
		p.line("")
		p.line("%s", heading)
	}
	for _, line := range lines {
		p.line("  %s", line)
	}
}

// table writes rows in aligned columns, or the message ifEmpty if there are no rows.
func (p *page) table(rows [][]string, ifEmpty string) {
	if len(rows) == 0 {
		p.line("%s", ifEmpty)
	}
	for _, line := range alignColumns(rows) {
		p.line("%s", line)
	}
}

// alignColumns returns a line for each row. It measures in terminal cells, so that wide characters line up.
// A very long cell shifts only its own row, and a column that is empty in every row takes no space.
func alignColumns(rows [][]string) []string {
	const maxColumnWidth = 48
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			width := ansi.StringWidth(oneLine(cell))
			if width <= maxColumnWidth {
				widths[i] = max(widths[i], width)
			}
		}
	}

	const gap = 2
	lines := make([]string, len(rows))
	for y, row := range rows {
		for i, cell := range row {
			cell = oneLine(cell)
			if cell != "" || widths[i] > 0 {
				padding := max(widths[i]-ansi.StringWidth(cell), 0)
				lines[y] += cell + strings.Repeat(" ", padding+gap)
			}
		}
	}
	return lines
}

// textIf returns text if the condition holds, and otherwise the empty string.
func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func formatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// withoutEmpty removes the empty strings from a list, in place.
func withoutEmpty[L ~[]string](list L) L {
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}
