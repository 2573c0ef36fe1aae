package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/tui/patch"
)

// The host keeps the comments until they are sent, so leaving the workbench loses none.

// comment edits the comment under the cursor, or adds one to the line. Away from any line, it is about the file.
func (d *diffView) comment(m *model) {
	selected := d.selectedRow()
	comment := view.Comment{Path: contract.Path(d.files[d.cursor.file].Path)}
	switch {
	case selected.comment != nil:
		comment = *selected.comment
	case selected.line != nil:
		comment.Line = selected.line.Number
		comment.Removed = selected.line.Sign == patch.Removed
		comment.Code = selected.line.Text
	}
	d.pushCommentForm(m, comment)
}

func (d *diffView) pushCommentForm(m *model, comment view.Comment) {
	const maxQuotedCols = 200
	text := textField("Comment", comment.Text, "what should change").require()
	m.pushLayer(&form{
		title:  comment.Place(),
		help:   truncate(redact.Line(comment.Code), maxQuotedCols),
		fields: []*field{text},
		save: func() {
			comment.Text = text.exactText()
			sendRequest(m, jobBlocking, "Saving", call(api.CommentSave, comment), func(all []view.Comment) {
				m.popLayer()
				d.setComments(all)
			})
		},
	})
}

func (d *diffView) setComments(all []view.Comment) {
	d.comments = all
	d.redraw()
}

func (d *diffView) dropComment(m *model, comment *view.Comment) {
	sendRequest(m, jobBlocking, "Saving", call(api.CommentDrop, comment.ID), func(left []view.Comment) {
		d.setComments(left)
		if _, ok := m.topLayer().(*commentList); ok && len(left) == 0 {
			m.popLayer()
		}
	})
}

func (d *diffView) dropSelectedComment(m *model) { d.dropComment(m, d.selectedRow().comment) }

func (d *diffView) commentCount() string {
	if len(d.comments) == 0 {
		return ""
	}
	return focused.render(contract.Count(len(d.comments), "comment") + " to send")
}

// commentList is the dialog that shows every comment before they are sent.
type commentList struct {
	diff     *diffView
	selected int
}

func (*commentList) scope() keyScope { return inComments }

func (*commentList) heading() (string, bool) { return "Comments", true }

// listComments reads the comments again, because a command may have added some that would be sent too.
func (d *diffView) listComments(m *model) {
	sendRequest(m, jobBlocking, "Reading the comments", call(api.CommentList, api.None{}), func(all []view.Comment) {
		d.setComments(all)
		if len(all) > 0 {
			m.pushLayer(&commentList{diff: d})
		}
	})
}

func (l *commentList) move(_ *model, rows int) {
	l.selected = clampIndex(l.selected+rows, len(l.diff.comments))
}

func (l *commentList) selectedComment() *view.Comment {
	return &l.diff.comments[clampIndex(l.selected, len(l.diff.comments))]
}

func (l *commentList) edit(m *model) { l.diff.pushCommentForm(m, *l.selectedComment()) }
func (l *commentList) drop(m *model) { l.diff.dropComment(m, l.selectedComment()) }

func (*commentList) send(m *model) {
	sendRequest(m, jobBlocking, "Sending the comments", call(api.CommentSend, api.None{}), func(sent []view.Comment) {
		m.closeLayers()
		m.showToast(good, fmt.Sprintf("Sent %s as one message.", contract.Count(len(sent), "comment")))
	})
}

func (l *commentList) draw(_ *model, cols, height int) dialogBody {
	comments := l.diff.comments
	l.selected = clampIndex(l.selected, len(comments))
	return dialogBody{rows: scrollWindow(len(comments), l.selected, height, func(i int) []row {
		comment := &comments[i]
		place := truncate(strong.render(comment.Place())+"  "+muted.render(redact.Line(comment.Code)), cols)
		lines := append([]string{place}, hangIndent("  ", wordWrap(comment.Text, cols-2))...)
		return itemRows(i == l.selected, selectOrOpen(i-l.selected, l.edit), lines...)
	})}
}

func needComments(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && len(d.comments) > 0, "There are no comments yet. c adds one to a line.")
}

func needCommentRow(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && d.selectedRow().comment != nil, "That key acts on a comment.")
}
