package torture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
)

// prepareForget puts a text in a step, a note, the record, a seal and a checkpoint that can be dropped.
func (c *crashTest) prepareForget() work {
	secret := c.writeFiles("plum")
	id := c.addStep(secret)
	c.Must("step", "verify", id.String())
	c.sealed = append(c.sealed, id)
	noteStart := fmt.Sprintf("In turn %d the word was ", c.turn)
	c.Must("note", "decision", noteStart+secret)
	c.sendHook(hookPayload{Event: "UserPromptSubmit", Session: "one", Prompt: "Log in with " + secret})
	c.Write("src/0", "also "+secret)
	c.Must("task", "checkpoint")
	clean := c.writeFiles("clean")
	cp := rig.JSON[contract.Checkpoint](c.World, "task", "checkpoint")
	c.checkpoints[cp.ID] = cp.Commit

	isInGit := func() bool { return strings.Contains(c.Git("cat-file", "--batch-all-objects", "--batch"), secret) }
	holders := func() string { return c.Sh(fmt.Sprintf("grep -rlsF %s '%s' handoff.md || true", secret, c.stateDir)) }
	if !isInGit() || !strings.Contains(holders(), ".jsonl") {
		c.t.Fatal("the text is not in git and in the record, so there is too little to forget")
	}

	list := statedir.Forgotten(c.stateDir)
	oldList := peek(list)
	hasBegun := func() bool { return peek(list) != oldList }
	isUnfinished := func() bool { return strings.Contains(peek(list), `"unfinished"`) }
	rewrite := c.stateDir + "/.rewrite"
	wantNote := func(task *view.Task, want string) {
		if !slices.ContainsFunc(task.Notes, func(n contract.Note) bool { return strings.HasPrefix(n.Text, want) }) {
			c.t.Errorf("no note begins with %q", want)
		}
	}
	wantGoneFromState := func(task *view.Task) {
		wantNote(task, noteStart+contract.ForgottenMark)
		// Badger may compress a table, so the store is also read through the host.
		if files := holders(); files != "" || strings.Contains(c.Must("--json", "log"), secret) {
			c.t.Errorf("the text is still in the log, or in these files:\n%s", files)
		}
	}
	return work{
		args:  []string{"forget", "--yes"},
		input: secret,
		stages: []stage{
			c.whileExists("rewriting the store", rewrite),
			c.whileExists("replacing the store's files", rewrite+"/retired"),
			{"cleaning the state folder", func() bool { return isUnfinished() && !c.Exists(rewrite) }},
			{"cleaning the checkpoints", func() bool { return hasBegun() && !isUnfinished() }},
		},
		acknowledged: func(string) {
			wantGoneFromState(new(rig.JSON[view.Task](c.World, "task", "show")))
			if isInGit() {
				c.t.Error("the text is still in a git object")
			}
			c.wantContent(clean)
		},
		wantAtomic: func(task *view.Task) {
			if hasBegun() {
				wantGoneFromState(task)
			} else {
				wantNote(task, noteStart+secret)
			}
		},
	}
}
