package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/redact"
)

// print writes a result: the value as JSON, or else the page that text fills.
func (a *app) print(value any, text func(*page)) error {
	if a.json {
		return a.printJSON(value)
	}
	var p page
	text(&p)
	_, err := io.WriteString(a.stdout, p.String())
	return err
}

func (a *app) printJSON(value any) error {
	holder := reflect.New(reflect.TypeOf(value)).Elem()
	holder.Set(reflect.ValueOf(value))
	fillLists(holder)
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(holder.Interface()); err != nil {
		return err
	}
	_, err := out.WriteTo(a.stdout)
	return err
}

// fillLists makes every nil slice empty, so that scripts get [] and never null.
func fillLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			fillLists(v.Elem())
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fillLists(field)
			}
		}
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	}
}

// page is text for a terminal. Nothing written to it can carry an escape sequence.
type page struct{ out strings.Builder }

func (p *page) String() string { return p.out.String() }

// line writes one line, whatever its arguments hold.
func (p *page) line(format string, args ...any) {
	p.out.WriteString(strings.TrimRight(flat(fmt.Sprintf(format, args...)), " ") + "\n")
}

func flat(text string) string { return strings.ReplaceAll(redact.Plain(text), "\n", " ") }

// block writes text of any number of lines, each with a prefix.
func (p *page) block(prefix, text string) {
	for line := range strings.Lines(redact.Plain(text)) {
		p.out.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// section writes a heading and its lines, if there are any.
func (p *page) section(heading string, lines []string) {
	if len(lines) > 0 {
		p.line("")
		p.line("%s", heading)
	}
	for _, line := range lines {
		p.line("  %s", line)
	}
}

// table writes rows in columns, or else says that there are none.
func (p *page) table(rows [][]string, none string) {
	if len(rows) == 0 {
		p.line("%s", none)
	}
	for _, line := range columns(rows) {
		p.line("%s", line)
	}
}

// columns measures in cells, so that wide characters line up. One long cell
// pushes only its own row.
func columns(rows [][]string) []string {
	const widest = 48
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			if w := ansi.StringWidth(flat(cell)); w <= widest {
				widths[i] = max(widths[i], w)
			}
		}
	}
	lines := make([]string, len(rows))
	for y, row := range rows {
		for i, cell := range row {
			cell = flat(cell)
			if cell != "" || widths[i] > 0 {
				lines[y] += cell + strings.Repeat(" ", max(widths[i]-ansi.StringWidth(cell), 0)+2)
			}
		}
	}
	return lines
}

// when is text if the condition holds, for an optional cell.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
