package changes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxQuotedBytes is how much of a line a comment quotes.
const maxQuotedBytes = 160

func commentsFile(ctl *control.Controller, call *control.Call) listFile[view.Comment] {
	return openList[view.Comment](ctl, call, "comments.json")
}

// Comments lists the worktree's comments that have not been sent, oldest first.
func Comments(ctl *control.Controller, call *control.Call) ([]view.Comment, error) {
	return commentsFile(ctl, call).read()
}

// SaveComment adds a comment, or replaces the text of the one that has its id. It returns all the comments.
func SaveComment(ctl *control.Controller, call *control.Call, comment view.Comment) (all []view.Comment, err error) {
	if err := call.Actor.MustBePerson("comment on a diff"); err != nil {
		return nil, err
	}
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return nil, err
	}
	if err := contract.CheckLength(comment.Text); err != nil {
		return nil, err
	}
	cleaner := call.Cleaner(&c)
	comment.Text = strings.TrimSpace(cleaner.Clean(comment.Text))
	comment.Code = redact.Line(control.Truncate(strings.TrimSpace(cleaner.Clean(comment.Code)), maxQuotedBytes))
	if comment.Text == "" {
		return nil, fault.New(fault.Usage, "the comment is empty").Try("say what should change")
	}

	err = commentsFile(ctl, call).update(func(comments []view.Comment) ([]view.Comment, error) {
		all, err = withComment(comments, comment)
		if err != nil {
			return nil, err
		}
		if contract.CheckLength(Message(all)) != nil {
			return nil, fault.New(fault.Usage, "the comments would be over the limit of 64 KiB for one message").
				Try("send those that you have with `stepseal comment send`")
		}
		return all, nil
	})
	return all, err
}

func withComment(comments []view.Comment, comment view.Comment) ([]view.Comment, error) {
	if comment.ID == 0 {
		comment.ID = 1
		if len(comments) > 0 {
			comment.ID = comments[len(comments)-1].ID + 1
		}
		return append(comments, comment), nil
	}
	i, err := findComment(comments, comment.ID)
	if err != nil {
		return nil, err
	}
	comments[i].Text = comment.Text
	return comments, nil
}

func findComment(comments []view.Comment, id int) (index int, err error) {
	index = slices.IndexFunc(comments, func(comment view.Comment) bool { return comment.ID == id })
	if index < 0 {
		return 0, fault.New(fault.NotFound, "there is no comment %d", id).Try("run `stepseal comment list`")
	}
	return index, nil
}

// DropComment deletes a comment, and returns those that are left.
func DropComment(ctl *control.Controller, call *control.Call, id int) (left []view.Comment, err error) {
	if err := call.Actor.MustBePerson("drop a comment"); err != nil {
		return nil, err
	}
	err = commentsFile(ctl, call).update(func(comments []view.Comment) ([]view.Comment, error) {
		i, err := findComment(comments, id)
		if err != nil {
			return nil, err
		}
		left = slices.Delete(comments, i, i+1)
		return left, nil
	})
	return left, err
}

// SendComments passes all the comments to send as one message, and returns them. They
// are kept if send fails. The list stays locked meanwhile, so that none is sent twice.
func SendComments(ctl *control.Controller, call *control.Call, send func(message string) error) (sent []view.Comment, err error) {
	err = commentsFile(ctl, call).update(func(comments []view.Comment) ([]view.Comment, error) {
		if len(comments) == 0 {
			return nil, fault.New(fault.Usage, "there are no comments to send").Try("add one with `stepseal comment add FILE:LINE TEXT`")
		}
		sent = comments
		return nil, send(Message(comments))
	})
	return sent, err
}

// Message writes comments as one prompt, in the order of the files and their lines.
func Message(comments []view.Comment) string {
	comments = slices.Clone(comments)
	slices.SortStableFunc(comments, func(a, b view.Comment) int {
		if a.Path != b.Path {
			return strings.Compare(string(a.Path), string(b.Path))
		}
		return a.Line - b.Line
	})

	var message strings.Builder
	message.WriteString("Address these review comments.")
	for i, comment := range comments {
		fmt.Fprintf(&message, "\n\n%d. %s", i+1, comment.Place())
		if comment.Code != "" {
			message.WriteString(" " + view.CodeSpan(comment.Code))
		}
		message.WriteString("\n" + comment.Text)
	}
	return message.String()
}
