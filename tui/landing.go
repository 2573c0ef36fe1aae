package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// landingView is the dialog that commits, lands or proposes the task. It shows what landing
// would do, then the landing as it runs, and then what stopped it if anything did.
type landingView struct {
	params api.LandParams
	landed view.Landed // a dry run, or a landing that was stopped
	// problem is why the task cannot be landed as things stand, or why the last try failed.
	problem *fault.Error
	running string // what is being done, while a request is under way
	top     int
}

func (*landingView) scope() keyScope { return inLanding }

func (v *landingView) heading() (string, bool) {
	title := "Land"
	if v.landed.Stopped != nil && !v.landed.DryRun {
		title = "Landing stopped"
	}
	return title, false
}

func (v *landingView) move(_ *model, rows int) { v.top = max(v.top+rows, 0) }

// openLanding shows the landing that went on after its dialog was closed, or else previews a new one.
func (m *model) openLanding() {
	v := m.landings[m.board.Root]
	if v == nil {
		v = &landingView{params: api.LandParams{Finish: true}}
		v.preview(m)
	}
	if v.running == "" {
		delete(m.landings, m.board.Root)
	}
	m.openLayer(v)
}

func (v *landingView) preview(m *model) {
	params := v.params
	params.DryRun = true
	v.running = "Merging"
	tryRequest(m, jobBlocking, "Merging", call(api.TaskLand, params), v.show)
}

// show puts a result or an error in the dialog.
func (v *landingView) show(landed view.Landed, err error) {
	*v = landingView{params: v.params, landed: landed}
	if err != nil {
		v.problem = fault.From(err)
	}
}

func (v *landingView) toggleSquash(m *model) {
	v.params.Squash = !v.params.Squash
	v.preview(m)
}

func (v *landingView) squashHint() string {
	if v.params.Squash {
		return "do not squash"
	}
	return "squash"
}

func (v *landingView) toggleFinish(*model) { v.params.Finish = !v.params.Finish }

func (v *landingView) finishHint() string {
	if v.params.Finish {
		return "keep open"
	}
	return "finish"
}

func (v *landingView) chooseTarget(m *model) {
	into := textField("Branch", v.params.Into, "the default target")
	m.pushLayer(&form{title: "Target", help: "The branch to land in, or the base of the pull request.", fields: []*field{into}, save: func() {
		v.params.Into = into.text()
		m.popLayer()
		v.preview(m)
	}})
}

// runLanding runs a request in the background, since checks and hooks can take long. If the user
// has left the dialog by the time that it fails, a toast says which key shows why.
func runLanding[R any](v *landingView, m *model, label string, req request[R], onDone func(R, error) (success string)) {
	v.running = label
	root := m.board.Root
	m.landings[root] = v
	tryRequest(m, jobMustFinish, strings.ToLower(label), req, func(result R, err error) {
		v.running = ""
		success := onDone(result, err)
		open, _ := findLayer[*landingView](m)
		if open == v || success != "" {
			delete(m.landings, root)
		}
		switch {
		case success != "" && open == v:
			m.closeLayers()
			m.showToast(good, success)
		case success != "":
			m.showToast(good, success)
		case open != v:
			m.showToast(bad, label+" was stopped. "+m.leaderKey("L")+" shows why.")
		}
	})
}

func (v *landingView) land(m *model) {
	runLanding(v, m, "Landing", call(api.TaskLand, v.params), func(landed view.Landed, err error) string {
		v.show(landed, err)
		if err != nil || landed.Stopped != nil {
			return ""
		}
		text := fmt.Sprintf("Landed %s in %s.", contract.Count(len(landed.Commits), "commit"), landed.Into)
		if landed.Finished {
			text += " The task is done."
		}
		return strings.Join(append([]string{text}, landed.Notes()...), " ")
	})
}

// landAnyway lands a task that is meant to break the checks of one that landed before it.
func (v *landingView) landAnyway(m *model) {
	broke := v.landed.Broke
	m.pushLayer(&confirmation{
		title:    "Replace " + broke.String(),
		text:     fmt.Sprintf("Land without the checks of %s? Do this only if the task is meant to replace what they check.", broke),
		yesLabel: "land without them",
		onYes: func() {
			v.params.Replaces = append(v.params.Replaces, broke)
			v.land(m)
		},
	})
}

func (v *landingView) commit(m *model) {
	runLanding(v, m, "Committing", call(api.TaskCommit, api.CommitParams{Squash: v.params.Squash}), func(committed view.Committed, err error) string {
		if err != nil {
			v.show(view.Landed{}, err)
			return ""
		}
		text := fmt.Sprintf("Made %s on %s.", contract.Count(len(committed.Commits), "commit"), committed.Branch)
		return strings.Join(append([]string{text}, committed.Notes()...), " ")
	})
}

// propose shows all that would leave the machine, and asks before it opens a pull request.
func (v *landingView) propose(m *model) {
	params := api.ProposeParams{Into: v.params.Into, Squash: v.params.Squash, DryRun: true}
	sendRequest(m, jobBlocking, "Describing the task", call(api.TaskPropose, params), func(preview view.Proposed) {
		params.DryRun = false
		params.Shown = preview.Fingerprint
		onDone := func(proposed view.Proposed, err error) string {
			if err != nil {
				v.show(view.Landed{}, err)
				return ""
			}
			return proposed.Outcome()
		}
		m.pushLayer(&confirmation{
			title:    "Pull request",
			text:     "This will leave your machine.",
			list:     plainLines(strings.Join(preview.Manifest(), "\n")),
			yesLabel: "push and open it",
			onYes:    func() { runLanding(v, m, "Proposing", call(api.TaskPropose, params), onDone) },
		})
	})
}

func (*landingView) readDescription(m *model) {
	sendRequest(m, jobBlocking, "Describing the task", call(api.TaskDescribe, false), func(request view.PullRequest) {
		m.pushLayer(&pager{title: "Description", text: request.Body, render: func(cols int) []string {
			var lines []string
			for _, line := range plainLines(request.Body) {
				lines = append(lines, wrapIndented(line, cols)...)
			}
			return lines
		}})
	})
}

func (v *landingView) handToAgent(m *model) {
	root := m.board.Root
	send := call(api.SessionSend, api.PromptPrefix+" "+v.landed.ForAgent)
	tryRequest(m, jobMustFinish, "handing it over", send, func(s api.Session, err error) {
		switch {
		case err == nil:
			m.showToast(good, "Handed it to "+sessionName(&s)+". "+m.leaderKey("L")+" lands again once it has sealed the fix.")
		case !errors.Is(err, context.Canceled):
			m.landings[root] = v // The user can try again when the agent is idle.
			m.showError(err)
		}
	})
	m.closeLayers()
}

func needIdleLanding(m *model) string {
	v, ok := findLayer[*landingView](m)
	return unless(ok && v.running == "", "Wait for it to end.")
}

func needSomethingToLand(m *model) string {
	if why := needIdleLanding(m); why != "" {
		return why
	}
	v, _ := findLayer[*landingView](m)
	return unless(len(v.landed.Commits) > 0 || v.problem != nil, "There is nothing to land.")
}

func needStoppedLanding(m *model) string {
	v, ok := findLayer[*landingView](m)
	if !ok || v.running != "" || v.landed.Stopped == nil || v.landed.Stopped.Code == fault.Waiting || v.landed.DryRun {
		return "There is nothing to hand over."
	}
	return needAgent(m)
}

func needCompleteTask(m *model) string {
	v, ok := findLayer[*landingView](m)
	return unless(ok && v.running == "" && v.landed.Complete, "Landing does not finish this task.")
}

func needBrokenTask(m *model) string {
	v, ok := findLayer[*landingView](m)
	return unless(ok && v.running == "" && v.landed.Broke != 0, "No landed task's check has failed.")
}

// isReadyToLand reports whether landing is the likely next thing to do.
func isReadyToLand(m *model) bool {
	isDone := m.board.Task != nil && m.board.Task.Status == contract.TaskDone
	return m.landings[m.board.Root] != nil || isDone || isEveryStepSealed(m)
}

func (v *landingView) draw(m *model, cols, height int) dialogBody {
	lines := v.lines(m, cols)
	v.top = clampIndex(v.top, len(lines)-height+1)
	end := min(v.top+height, len(lines))
	body := dialogBody{rows: rowsOf(lines[v.top:end]...)}
	if len(lines) > height {
		body.footer = moreIndicator(v.top, len(lines)-end)
	}
	return body
}

func (v *landingView) lines(m *model, cols int) []string {
	landed := &v.landed
	paragraph := func(text string) []string { return append([]string{""}, wordWrap(text, cols)...) }
	var lines []string
	switch {
	case v.running != "":
		status := v.running + "…"
		if j := m.latestJobHere(jobMustFinish); j != nil && j.progress != "" {
			status = v.running + ": " + j.progress
		}
		return slices.Concat(wrapAtMost(m.spinner.String()+" "+status, cols, 3), muted.renderAll(paragraph("Esc goes back to the agent, and this carries on.")))
	case v.problem != nil:
		first, rest, _ := strings.Cut(v.problem.Message, "\n")
		lines = bad.renderAll(wordWrap(asSentence(strings.TrimSuffix(first, ":")), cols))
		if rest != "" {
			lines = append(lines, hardWrap(rest, cols)...)
		}
		return append(lines, paragraph(asSentence(v.problem.Hint))...)
	case landed.Stopped != nil:
		lines = slices.Concat(bad.renderAll(wordWrap(landed.Stopped.Message+".", cols)), paragraph(v.advice(m)))
		if landed.Output != "" {
			lines = slices.Concat(lines, []string{""}, muted.renderAll(hardWrap(landed.Output, cols)))
		}
		return lines
	case len(landed.Commits) == 0:
		lines = wordWrap(fmt.Sprintf("There is nothing to land: %s has all that is committed or sealed.", landed.Into), cols)
		if len(landed.LeftOut) > 0 && m.board.hasOpenTask() {
			next := m.leaderKey("v") + " verifies the work."
			if needStep(m) != "" {
				next = m.howToGetACheck() + " " + m.leaderKey("f") + " finishes the task as it is."
			}
			return append(lines, paragraph("Not sealed: "+view.PathList(landed.LeftOut)+". "+next)...)
		}
	default:
		lines = wordWrap(fmt.Sprintf("%s gets %s:", landed.Into, contract.Count(len(landed.Commits), "commit")), cols)
		for _, commit := range landed.Commits {
			lines = append(lines, truncate("  "+strings.Join(plainLines(commit.String()), " "), cols))
		}
	}
	if len(landed.Checks) > 0 {
		lines = append(lines, paragraph("It moves only if these pass on the merged tree:")...)
	}
	for _, command := range landed.Checks {
		lines = append(lines, hangIndent("  $ ", hardWrap(command, cols-4))...)
	}
	if landed.Complete && len(landed.Commits) > 0 {
		ending := "The task stays open."
		if v.params.Finish {
			ending = "Then the task is done, since every step is sealed. f keeps it open."
		}
		lines = append(lines, paragraph(ending)...)
	}
	for _, note := range landed.Notes() {
		lines = append(lines, warning.renderAll(paragraph(note))...)
	}
	return lines
}

// advice says which key deals with what stopped the landing.
func (v *landingView) advice(m *model) string {
	switch {
	case v.landed.DryRun:
		return "y commits the seals and stops at the conflict. You can then hand it to the agent."
	case v.landed.Stopped.Code == fault.Waiting:
		return m.leaderKey("i") + " shows the changes. Approve them there, and land again."
	case needAgent(m) == "":
		return "a hands it to " + sessionName(m.session) + ". y tries again."
	}
	return "Put it right in this worktree, and y tries again."
}
