package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func commentCommand(a *app) *cobra.Command {
	return newGroup("comment", "Comment on lines, and send the comments to the agent",
		commentAddCommand(a), commentListCommand(a), commentDropCommand(a), commentSendCommand(a))
}

func commentAddCommand(a *app) *cobra.Command {
	cmd := newCommand("add FILE:LINE TEXT", "Comment on a line, or on a whole file if no line is given")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		comment, err := locateComment(cmd.Context(), a, args[0])
		if err != nil {
			return err
		}
		comment.Text = args[1]
		return callAndPrint(cmd.Context(), a, api.CommentSave, comment, func(p *page, all []view.Comment) {
			p.line("Commented on %s. `stepseal comment send` sends %s.", comment.Place(), contract.Count(len(all), "comment"))
		})
	}
	return withWriteFlags(a, cmd)
}

// locateComment returns a comment on the place that FILE:LINE names, with the text of that line.
func locateComment(ctx context.Context, a *app, place string) (view.Comment, error) {
	repo, err := a.locate(ctx)
	if err != nil {
		return view.Comment{}, err
	}
	name := place
	var comment view.Comment
	colon := strings.LastIndexByte(place, ':')
	line, err := strconv.Atoi(place[colon+1:])
	if colon >= 0 && err == nil {
		name = place[:colon]
		comment.Line = line
	}

	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(repo.dir, name)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return comment, fault.New(fault.Usage, "cannot comment on %s: %v", name, err).Try("name a file and a line, such as src/main.go:12")
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return comment, err
	}
	relative, err := filepath.Rel(repo.Root, filepath.Join(dir, filepath.Base(path)))
	if err != nil || !filepath.IsLocal(relative) {
		return comment, fault.New(fault.Usage, "%s is outside this worktree", name).Try("name a file under %s", repo.Root)
	}
	comment.Path = contract.Path(relative)
	if name == place {
		return comment, nil
	}

	lines := strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
	if comment.Line < 1 || comment.Line > len(lines) {
		return comment, fault.New(fault.Usage, "%s has no line %d", name, comment.Line).Try("give a line from 1 to %d", len(lines))
	}
	comment.Code = lines[comment.Line-1]
	return comment, nil
}

func commentListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the comments that have not been sent")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.CommentList, api.None{}, writeComments)
	}
	return cmd
}

func commentDropCommand(a *app) *cobra.Command {
	cmd := newCommand("drop N", "Delete a comment, and list the rest")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := parseNumber("comment", args[0])
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.CommentDrop, id, writeComments)
	}
	return withWriteFlags(a, cmd)
}

func commentSendCommand(a *app) *cobra.Command {
	cmd := newCommand("send", "Send the comments to the agent as one message")
	cmd.Long = cmd.Short + `.

The agent must be waiting at an empty prompt.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.CommentSend, api.None{}, func(p *page, sent []view.Comment) {
			p.line("Sent %s.", contract.Count(len(sent), "comment"))
		})
	}
	return withWriteFlags(a, cmd)
}

func writeComments(p *page, comments []view.Comment) {
	var rows [][]string
	for _, comment := range comments {
		rows = append(rows, []string{strconv.Itoa(comment.ID), comment.Place(), comment.Text})
	}
	p.table(rows, "No comments wait to be sent.")
}
