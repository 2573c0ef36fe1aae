package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/tui/patch"
)

// diffRow is one row of a drawn diff.
type diffRow struct {
	gutter, text string
	line         *patch.Line   // the line of code that the row shows or comments on, if any
	comment      *view.Comment // the comment that the row shows, if any
}

func parsePatch(text string) []patch.File { return patch.Parse(plainLines(text)) }

// patchLines draws a whole patch, for a view that has no cursor.
func patchLines(text string, cols int) []string {
	var lines []string
	for i, file := range parsePatch(text) {
		if i > 0 {
			lines = append(lines, "")
		}
		for _, r := range fileRows(&file, nil, cols) {
			lines = append(lines, r.gutter+r.text)
		}
	}
	return lines
}

func fileName(file *patch.File) string {
	changed := view.File{Path: contract.Path(file.Path), From: contract.Path(file.OldPath)}
	return changed.Name()
}

// fileSummary returns what happened to a file, and its counts of lines.
func fileSummary(file *patch.File) string {
	return joinDots(muted.render(strings.Join(file.Notes, ", ")), lineCounts(&view.File{Added: file.Added, Removed: file.Removed}))
}

// fileRows draws a file's heading and its hunks. Each of the file's comments goes below its
// line, or below the heading if the diff does not show that line.
func fileRows(file *patch.File, comments []view.Comment, cols int) []diffRow {
	var unplaced []*view.Comment
	for i, comment := range comments {
		if string(comment.Path) == file.Path {
			unplaced = append(unplaced, &comments[i])
		}
	}
	numberCols := 1
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			numberCols = max(numberCols, len(strconv.Itoa(line.Number)))
		}
	}

	var body []diffRow
	for h := range file.Hunks {
		hunk := &file.Hunks[h]
		if h > 0 || hunk.Heading != "" {
			body = append(body, diffRow{text: muted.render(truncate(spaces(numberCols-1)+"⋮ "+hunk.Heading, cols))})
		}
		for i, spans := range file.Spans(hunk) {
			line := &hunk.Lines[i]
			body = append(body, lineRows(line, spans, numberCols, cols)...)
			unplaced = slices.DeleteFunc(unplaced, func(comment *view.Comment) bool {
				isHere := isCommentOn(comment, line)
				if isHere {
					body = append(body, commentRows(comment, comment.Text, line, numberCols, cols)...)
				}
				return isHere
			})
		}
	}

	rows := headingRows(file, cols)
	for _, comment := range unplaced {
		rows = append(rows, commentRows(comment, comment.Place()+": "+comment.Text, nil, numberCols, cols)...)
	}
	return append(rows, body...)
}

// headingRows names a file. Nothing is cut, because a person may be about to approve it.
func headingRows(file *patch.File, cols int) []diffRow {
	name := fileName(file)
	summary := fileSummary(file)
	if width(name)+1+width(summary) <= cols {
		return []diffRow{{text: justify(strong.render(name), summary, cols)}}
	}
	var rows []diffRow
	for _, line := range slices.Concat(strong.renderAll(hardWrap(name, cols)), muted.renderAll(hardWrap(ansi.Strip(summary), cols))) {
		rows = append(rows, diffRow{text: line})
	}
	return rows
}

// isCommentOn reports whether a comment is about a line. The number alone would not tell, since
// the comment may have been made in another diff of the file.
func isCommentOn(comment *view.Comment, line *patch.Line) bool {
	const comparedBytes = 20 // A long line is quoted only in part.
	if comment.Line == 0 || comment.Line != line.Number || comment.Removed != (line.Sign == patch.Removed) {
		return false
	}
	quoted := strings.Join(strings.Fields(comment.Code), "")
	return strings.HasPrefix(strings.Join(strings.Fields(line.Text), ""), quoted[:min(len(quoted), comparedBytes)])
}

func commentRows(comment *view.Comment, text string, line *patch.Line, numberCols, cols int) []diffRow {
	gutter := spaces(numberCols+1) + focused.render("┃") + " "
	var rows []diffRow
	for _, wrapped := range wordWrap(text, cols-width(gutter)) {
		rows = append(rows, diffRow{gutter: gutter, text: focused.render(wrapped), line: line, comment: comment})
	}
	return rows
}

// lineRows draws a line of code after its number and its sign, in as many rows as it needs.
func lineRows(line *patch.Line, spans []patch.Span, numberCols, cols int) []diffRow {
	signStyle := muted
	switch line.Sign {
	case patch.Added:
		signStyle = good
	case patch.Removed:
		signStyle = bad
	}
	gutter := signStyle.render(fmt.Sprintf("%*d %c", numberCols, line.Number, line.Sign))
	subject := line
	if line.Sign == patch.Remark {
		gutter = spaces(numberCols + 1)
		subject = nil
	}

	var rows []diffRow
	for _, text := range wrapSpans(spans, line.Sign, max(cols-numberCols-2, 2)) {
		rows = append(rows, diffRow{gutter: gutter, text: text, line: subject})
		gutter = spaces(numberCols+1) + signStyle.render("↳")
	}
	return rows
}

// wrapSpans styles the spans of a line, and breaks them into rows of at most cols cells.
func wrapSpans(spans []patch.Span, sign byte, cols int) []string {
	rows := []string{""}
	used := 0
	for _, span := range spans {
		start := 0
		for end := 0; end < len(span.Text); {
			cluster, clusterCols := ansi.FirstGraphemeCluster(span.Text[end:], ansi.GraphemeWidth)
			if used+clusterCols > cols {
				rows[len(rows)-1] += renderSpan(span, sign, span.Text[start:end])
				rows = append(rows, "")
				start = end
				used = 0
			}
			used += clusterCols
			end += len(cluster)
		}
		rows[len(rows)-1] += renderSpan(span, sign, span.Text[start:])
	}
	return rows
}

// renderSpan styles text from a span. Added code has its syntax's colours, and context has them
// faintly. Removed code is all red, so that it is never read as part of the file.
func renderSpan(span patch.Span, sign byte, text string) string {
	switch {
	case span.Changed && sign == patch.Removed:
		return removedWords.render(text)
	case span.Changed:
		return addedWords.render(text)
	case sign == patch.Removed:
		return bad.render(text)
	}

	style := plain
	switch span.Kind {
	case patch.Keyword:
		style = keyword
	case patch.String:
		style = warning
	case patch.Number:
		style = accent
	case patch.Comment:
		if sign == patch.Added {
			style = good
		}
	}
	if sign == patch.Added {
		return style.render(text)
	}
	return muted.render(style.render(text))
}
