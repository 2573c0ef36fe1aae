package tui

import (
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/tui/patch"
)

// diffView is the dialog that shows a diff, file by file, with a cursor for commenting on lines.
// A file is drawn only when it comes into view, so a large diff opens as fast as a small one.
type diffView struct {
	shown    view.Changes // its Span is empty for a diff of checkpoints
	files    []patch.File
	comments []view.Comment

	cursor, top place
	cols        int               // the width that drawn was made for
	drawn       map[int][]diffRow // by the file's index
}

// place is a row of a [diffView].
type place struct{ file, row int }

// loadedDiff is all that a [diffView] needs from the host.
type loadedDiff struct {
	shown    view.Changes
	comments []view.Comment
}

func newDiffView(loaded loadedDiff) *diffView {
	return &diffView{shown: loaded.shown, files: parsePatch(loaded.shown.Patch), comments: loaded.comments, cols: agentCols}
}

func (*diffView) scope() keyScope { return inDiff }

func (d *diffView) heading() (string, bool) { return d.shown.Title, true }

// loadDiff reads a diff together with the comments that have not been sent.
func (m *model) loadDiff(read request[view.Changes], then func(*diffView)) {
	readBoth := func(ctx context.Context, c api.Client) (loaded loadedDiff, err error) {
		loaded.shown, err = read(ctx, c)
		if err != nil {
			return loaded, err
		}
		loaded.comments, err = api.Call(ctx, c, api.CommentList, api.None{})
		return loaded, err
	}
	sendRequest(m, jobBlocking, "Comparing", readBoth, func(loaded loadedDiff) { then(newDiffView(loaded)) })
}

// openChanges shows the last turn, or the step if no turn has changed files.
func (m *model) openChanges() { m.showChanges(api.ChangesParams{}) }

func (m *model) showChanges(params api.ChangesParams) {
	m.loadDiff(call(api.Changes, params), func(d *diffView) { m.openLayer(d) })
}

func (m *model) pushStepChanges(step *view.Step) {
	params := api.ChangesParams{Span: view.SpanStep, Step: step.ID}
	m.loadDiff(call(api.Changes, params), func(d *diffView) { m.pushLayer(d) })
}

// openDiff shows the difference between checkpoints above the open layers.
func (m *model) openDiff(title string, params api.DiffParams) {
	read := func(ctx context.Context, c api.Client) (view.Changes, error) {
		diff, err := api.Call(ctx, c, api.CheckpointDiff, params)
		return view.Changes{Title: title, Diff: diff}, err
	}
	m.loadDiff(read, func(d *diffView) { m.pushLayer(d) })
}

// reload replaces the diff, and keeps the cursor on the same file if the new diff has it.
func (d *diffView) reload(m *model, params api.ChangesParams) {
	m.loadDiff(call(api.Changes, params), func(next *diffView) {
		if len(d.files) > 0 {
			path := d.files[d.cursor.file].Path
			next.goToFile(slices.IndexFunc(next.files, func(file patch.File) bool { return file.Path == path }))
		}
		*d = *next
	})
}

var diffSpans = []view.Span{view.SpanTurn, view.SpanStep, view.SpanTask}

// spanAfter returns the span that is a number of places after the one shown.
func (d *diffView) spanAfter(places int) view.Span {
	return diffSpans[(slices.Index(diffSpans, d.shown.Span)+places+len(diffSpans))%len(diffSpans)]
}

func (d *diffView) nextSpan(m *model)     { d.reload(m, api.ChangesParams{Span: d.spanAfter(1)}) }
func (d *diffView) previousSpan(m *model) { d.reload(m, api.ChangesParams{Span: d.spanAfter(-1)}) }
func (d *diffView) nextSpanHint() string  { return string(d.spanAfter(1)) }

func (d *diffView) nextFile(*model)     { d.goToFile(d.cursor.file + 1) }
func (d *diffView) previousFile(*model) { d.goToFile(d.cursor.file - 1) }

func (d *diffView) goToFile(index int) {
	d.cursor = place{file: clampIndex(index, len(d.files))}
	d.top = d.cursor
}

func (d *diffView) copy(m *model) { m.copyToClipboard(redact.Plain(d.shown.Patch)) }

// rows returns a file's rows. Each file but the last ends with a blank one.
func (d *diffView) rows(file int) []diffRow {
	if d.drawn == nil {
		d.drawn = map[int][]diffRow{}
	}
	if d.drawn[file] == nil {
		d.drawn[file] = fileRows(&d.files[file], d.comments, d.cols)
		if file < len(d.files)-1 {
			d.drawn[file] = append(d.drawn[file], diffRow{})
		}
	}
	return d.drawn[file]
}

// offset returns the place that is a number of rows from another, or else the first or the last place.
func (d *diffView) offset(at place, rows int) place {
	at.row += rows
	for at.row < 0 && at.file > 0 {
		at.file--
		at.row += len(d.rows(at.file))
	}
	for at.row >= len(d.rows(at.file)) && at.file < len(d.files)-1 {
		at.row -= len(d.rows(at.file))
		at.file++
	}
	at.row = clampIndex(at.row, len(d.rows(at.file)))
	return at
}

func (p place) isBefore(other place) bool {
	return p.file < other.file || (p.file == other.file && p.row < other.row)
}

func (d *diffView) move(_ *model, rows int) {
	switch {
	case len(d.files) == 0:
		return
	case rows == -maxMove:
		d.cursor.file = 0 // This saves drawing the files in between.
	case rows == maxMove:
		d.cursor.file = len(d.files) - 1
	}
	d.cursor = d.offset(d.cursor, rows)
}

// selectedRow returns the row under the cursor, or the zero row if the diff is empty.
func (d *diffView) selectedRow() diffRow {
	if len(d.files) == 0 {
		return diffRow{}
	}
	rows := d.rows(d.cursor.file)
	return rows[clampIndex(d.cursor.row, len(rows))]
}

// redraw forgets the drawn rows, and keeps the cursor on its line.
func (d *diffView) redraw() {
	line := d.selectedRow().line
	d.drawn = nil
	if len(d.files) == 0 {
		return
	}
	rows := d.rows(d.cursor.file)
	d.cursor.row = clampIndex(d.cursor.row, len(rows))
	if line != nil {
		d.cursor.row = slices.IndexFunc(rows, func(r diffRow) bool { return r.line == line })
	}
	d.top.row = clampIndex(d.top.row, len(d.rows(d.top.file)))
}

func (d *diffView) draw(m *model, cols, height int) dialogBody {
	const cursorCols = 1
	if d.cols != cols-cursorCols {
		d.cols = cols - cursorCols
		d.redraw()
	}
	var body dialogBody
	if d.shown.Span != "" && height > 2 {
		body.rows = rowsOf(d.spansLine(m, cols))
		height--
	}
	if len(d.files) == 0 {
		body.rows = append(body.rows, row{}, row{text: muted.render("No file differs.")})
		body.footer = d.commentCount()
		return body
	}

	d.scrollToCursor(height)
	for at := d.top; height > 0; height-- {
		r := d.rows(at.file)[at.row]
		text := spaces(cursorCols) + r.gutter + r.text
		if at == d.cursor {
			// Only the gutter is marked, so that the code keeps its colours.
			text = selection.render("›"+ansi.Strip(r.gutter)) + r.text
		}
		body.rows = append(body.rows, row{text: text})
		next := d.offset(at, 1)
		if next == at {
			break
		}
		at = next
	}
	position := fmt.Sprintf("file %d of %d", d.cursor.file+1, len(d.files))
	name := truncateLeft(fileName(&d.files[d.cursor.file]), cols/2)
	body.footer = joinDots(muted.render(position), name, d.commentCount())
	return body
}

// scrollToCursor scrolls as little as it takes to show the cursor with a few rows around it.
func (d *diffView) scrollToCursor(height int) {
	margin := min(2, (height-1)/2)
	highestTop := d.offset(d.offset(d.cursor, margin), 1-height)
	lowestTop := d.offset(d.cursor, -margin)
	isAtFileStart := d.top == d.cursor && d.top.row == 0
	switch {
	case d.top.isBefore(highestTop):
		d.top = highestTop
	case lowestTop.isBefore(d.top) && !isAtFileStart:
		d.top = lowestTop
	}
}

// spansLine shows which of the turn, the step and the task is on view, and the size of its diff.
func (d *diffView) spansLine(m *model, cols int) string {
	var total view.File
	for _, file := range d.files {
		total.Added += file.Added
		total.Removed += file.Removed
	}
	var when string
	if d.shown.Turn != nil {
		when = muted.render(formatTime(d.shown.Turn.Ended, m.now()))
	}
	size := joinDots(when, muted.render(contract.Count(len(d.files), "file")), lineCounts(&total))
	return justify(optionsLine([]string{"turn", "step", "task"}, slices.Index(diffSpans, d.shown.Span), cols), size, cols)
}

// fileList is the dialog that lists a diff's files, to go to one.
type fileList struct {
	diff     *diffView
	selected int
}

func (*fileList) scope() keyScope { return inFiles }

func (*fileList) heading() (string, bool) { return "Files", true }

func (d *diffView) listFiles(m *model) { m.pushLayer(&fileList{diff: d, selected: d.cursor.file}) }

func (l *fileList) move(_ *model, rows int) {
	l.selected = clampIndex(l.selected+rows, len(l.diff.files))
}

func (l *fileList) openSelected(m *model) {
	l.diff.goToFile(l.selected)
	m.popLayer()
}

func (l *fileList) draw(_ *model, cols, height int) dialogBody {
	return dialogBody{rows: scrollWindow(len(l.diff.files), l.selected, height, func(i int) []row {
		file := &l.diff.files[i]
		summary := fileSummary(file)
		line := justify(truncateLeft(fileName(file), cols-width(summary)-1), summary, cols)
		return itemRows(i == l.selected, selectOrOpen(i-l.selected, l.openSelected), line)
	})}
}

func needSpans(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && d.shown.Span != "", m.leaderKey("e")+" shows the turn, the step and the task.")
}

func needDiffFiles(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && len(d.files) > 0, "No file differs.")
}

func needSeveralFiles(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && len(d.files) > 1, "There is no other file.")
}

func needStepChanges(m *model) string {
	step := m.selectedEntry().step
	isNext := step != nil && m.board.next != nil && m.board.next.ID == step.ID
	return unless(isNext || (step != nil && step.Seal != nil), "That key acts on a sealed step, or the current one.")
}
