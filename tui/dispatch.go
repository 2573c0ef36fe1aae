package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/tui/console"
)

// activeScopes returns the parts of the key table that apply now, the most specific first. It
// returns nil while keys go to the agent.
func (m *model) activeScopes() []keyScope {
	top := m.topLayer()
	_, takesText := top.(textLayer)
	_, isMovable := top.(movableLayer)
	switch {
	case m.pendingLeader != nil:
		return []keyScope{afterLeader}
	case isMovable && !takesText:
		return []keyScope{top.scope(), inAnyView}
	case top != nil:
		return []keyScope{top.scope()}
	case !isLive(m.session):
		return []keyScope{withNoAgent}
	}
	return nil
}

// onKey queues a key for [model.dispatchQueuedKeys], unless the key cancels a wait.
func (m *model) onKey(key console.Key) {
	const maxQueuedKeys = 1 << 14
	blocking := m.latestJob(jobBlocking)
	isCancelKey := key.Type == tea.KeyEsc || key.Type == tea.KeyCtrlC
	switch {
	case isCancelKey && blocking != nil && blocking.isSlow():
		blocking.cancel()
	case m.isExiting && key.Type == tea.KeyCtrlC:
		m.abort(nil)
	case len(m.queuedKeys) < maxQueuedKeys:
		m.queuedKeys = append(m.queuedKeys, key)
	}
}

// dispatchQueuedKeys handles the queued keys in order. It stops at a blocking job, because the
// job's result decides what the remaining keys mean.
func (m *model) dispatchQueuedKeys() {
	for len(m.queuedKeys) > 0 && m.latestJob(jobBlocking) == nil && !m.isExiting {
		key := m.queuedKeys[0]
		m.queuedKeys = m.queuedKeys[1:]
		m.dispatch(key)
	}
}

// dispatch sends one key to the agent or to the workbench's key table.
func (m *model) dispatch(key console.Key) {
	if key.Paste { // A paste is never the key that follows the leader.
		m.pendingLeader = nil
	}
	firstLeader := m.pendingLeader
	scopes := m.activeScopes()
	if key.Leader || scopes != nil {
		m.pendingLeader = nil
		m.toast = nil
	}

	switch {
	case key.Leader && firstLeader == nil:
		m.pressLeader(&key)
	case key.Leader:
		// Pressing the leader twice sends it to the agent. The first press is the one to send,
		// because the terminal was still using the agent's key encoding then.
		m.terminal.Type(firstLeader.Raw)
	case scopes == nil:
		m.terminal.Type(key.Raw)
	default:
		m.runKey(key.KeyMsg, scopes)
	}
}

// runKey runs the action that is bound to a key. An unbound key goes to the top layer, if that
// layer takes text.
func (m *model) runKey(key tea.KeyMsg, scopes []keyScope) {
	name := keyName(key)
	for _, b := range bindingsFor(scopes...) {
		if slices.Contains(b.keys, name) {
			m.runAction(b)
			return
		}
	}

	if scopes[0] == afterLeader {
		if key.Type != tea.KeyEsc {
			m.showToast(plain, m.leaderKey(name)+" does nothing. "+m.leaderKey("?")+" lists the keys.")
		}
		return
	}
	if l, ok := m.topLayer().(textLayer); ok {
		l.typeKey(key)
	}
}

// keyName returns the name that the key table uses for a key.
func keyName(key tea.KeyMsg) string {
	switch {
	case key.Paste:
		return "paste"
	case key.Type == tea.KeySpace:
		return "space"
	case key.Type == tea.KeyCtrlJ: // Enter arrives as Ctrl+J if it was typed before raw mode began.
		return "enter"
	}
	return key.String()
}

// runAction runs an action, or shows why it cannot run.
func (m *model) runAction(b binding) {
	if why := b.whyDisabled(m); why != "" && !b.runsAnyway {
		m.showToast(warning, why)
		return
	}
	b.run(m)
}

// clickTarget is an area of the screen that responds to a click.
type clickTarget struct {
	area    console.Rect
	onClick func(*model)
}

// onClick runs the topmost click target at a point.
func (m *model) onClick(at console.Point) {
	if m.latestJob(jobBlocking) != nil {
		return
	}
	for _, t := range slices.Backward(m.clickTargets) {
		if t.area.Contains(at) {
			m.pendingLeader = nil
			m.toast = nil
			t.onClick(m)
			return
		}
	}
}
