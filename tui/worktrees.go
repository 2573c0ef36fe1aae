package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// This file makes and removes worktrees. The task list shows them.

// addWorktree opens the form for a second job, with the harness in the pane chosen.
func (m *model) addWorktree() {
	m.loadHarnesses(func(harnesses []api.Harness) {
		var chosen api.StartParams
		if m.session != nil && !m.session.Person {
			chosen.Harness = m.session.Harness
		}
		m.pushLayer(m.worktreeForm(harnesses, chosen))
	})
}

// startBeside starts the selected harness in a new worktree, and leaves this one's agent running.
func (menu *harnessMenu) startBeside(m *model) {
	name := menu.harness().Name
	chosen := api.StartParams{Harness: name, Model: menu.models[name]}
	if menu.requested.Harness == name {
		chosen.Args = menu.requested.Args
	}
	m.pushLayer(m.worktreeForm(menu.harnesses, chosen))
}

// besideLines offers a new worktree while an agent is running in this one.
func (menu *harnessMenu) besideLines(cols int) []string {
	if !isLive(menu.current) || menu.current.Person {
		return nil
	}
	return []string{muted.render(truncate("Another job? w starts it beside this one, in a new worktree.", cols))}
}

// worktreeForm asks for a prompt, a branch and one of the installed harnesses.
func (m *model) worktreeForm(harnesses []api.Harness, chosen api.StartParams) *form {
	const noAgent = "none"
	prompt := textField("Prompt", "", "what the new agent is to do")
	branch := textField("Branch", "", "made from the prompt if empty")
	harness := textField("Harness", "", "")
	for _, h := range harnesses {
		if h.Installed {
			harness.options = append(harness.options, h.Name)
		}
	}
	harness.options = append(harness.options, noAgent)
	harness.chosen = max(slices.Index(harness.options, chosen.Harness), 0)

	save := func() {
		params := api.WorktreeParams{Name: cmp.Or(branch.text(), branchName(prompt.text())), Prompt: prompt.exactText()}
		switch name := harness.options[harness.chosen]; {
		case params.Name == "":
			m.showToast(warning, "Give a prompt, or name the branch.")
			return
		case name == noAgent && params.Prompt != "":
			m.showToast(warning, "A prompt needs a harness to take it.")
			return
		case name == chosen.Harness:
			params.StartParams = chosen
		case name != noAgent:
			params.Harness = name
		}
		m.requestWorktree(params)
	}
	return &form{
		title:  "New worktree",
		help:   "The job gets a branch and a folder of its own. An agent that is running here carries on.",
		fields: []*field{prompt, branch, harness},
		save:   save,
	}
}

// danglingWords read badly at the end of a name that was cut from a longer prompt.
var danglingWords = strings.Fields("a an and as at by for from in it of on or so that the to when which with")

// branchName joins the first few words of a prompt with dashes.
func branchName(prompt string) string {
	const maxWords, maxRunes = 4, 40
	words := strings.FieldsFunc(strings.ToLower(prompt), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) > maxWords {
		words = words[:maxWords]
		for len(words) > 1 && slices.Contains(danglingWords, words[len(words)-1]) {
			words = words[:len(words)-1]
		}
	}
	name := []rune(strings.Join(words, "-"))
	return string(name[:min(len(name), maxRunes)])
}

func (m *model) requestWorktree(params api.WorktreeParams) {
	params.Size = m.layout().pane.Size()
	add := func(ctx context.Context, c api.Client) (api.AddedWorktree, error) {
		params.Outer = m.terminal.Outer() // This can wait, so it runs inside the job.
		return api.Call(ctx, c, api.WorktreeAdd, params)
	}
	sendRequest(m, jobBlocking, "Making the worktree", add, func(added api.AddedWorktree) {
		m.switchWorktree(added.Path)
		m.showToast(good, fmt.Sprintf("Now in %s, with PORT=%d. %s lists the worktrees.", added.Name, added.Port, m.leaderKey("t")))
	})
}

func needWorktreeRow(m *model) string {
	t, ok := findLayer[*taskList](m)
	return unless(ok && t.selectedRow().worktree != nil, "That key acts on a worktree.")
}

// removeWorktree asks before it removes the selected worktree, and names the work that exists only there.
func (t *taskList) removeWorktree(m *model) {
	worktree := t.selectedRow().worktree
	preview := call(api.WorktreeRemove, api.RemoveParams{Name: worktree.Root, Force: true, DryRun: true})
	sendRequest(m, jobBlocking, "Looking at the worktree", preview, func(found view.RemovedCheckout) {
		m.pushLayer(m.removalQuestion(found, worktree.Session))
	})
}

func (m *model) removalQuestion(found view.RemovedCheckout, session *api.Session) *confirmation {
	params := api.RemoveParams{Name: found.Path, StopAgent: true, Force: len(found.Unique) > 0}
	question := &confirmation{
		title:    "Remove " + redact.Line(found.Name),
		text:     "Delete this worktree? All of its work exists elsewhere.",
		yesLabel: "remove it",
		onYes: func() {
			sendRequest(m, jobBlocking, "Removing the worktree", call(api.WorktreeRemove, params), m.onRemoved)
		},
	}
	if params.Force {
		question.text = "This worktree has work that exists nowhere else. If you remove it, its branch and a copy of its files are kept."
		question.yesLabel = "remove it anyway"
	}
	if isLive(session) {
		question.text += " " + sessionName(session) + " will be stopped."
	}
	for _, work := range found.Unique {
		question.list = append(question.list, redact.Line(work))
	}
	return question
}

func (m *model) onRemoved(removed view.RemovedCheckout) {
	if removed.Path == m.board.Root {
		m.switchWorktree(removed.MainPath)
	} else {
		m.openTasks()
	}
	m.showToast(good, strings.Join(append([]string{"Removed " + removed.Name + "."}, removed.Notes()...), " "))
}
