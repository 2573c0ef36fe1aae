package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// peerLook is how the header shows the agents that have one activity.
type peerLook struct {
	activity api.Activity
	glyph    string
	style    textStyle
}

// peerLooks is in the order of urgency.
var peerLooks = []peerLook{
	{api.ActivityAsks, "!", warning},
	{api.ActivityStopped, "✗", bad},
	{api.ActivityFinished, "✓", good},
	{api.ActivityWorking, "●", accent},
	{api.ActivityUnknown, "?", muted},
	{api.ActivityIdle, "○", muted},
}

// shownActivity returns a peer's activity, except that one whose end the user has seen counts as idle.
func shownActivity(peer *api.Peer) api.Activity {
	if peer.Activity.NeedsUser() && !peer.IsWaiting() {
		return api.ActivityIdle
	}
	return peer.Activity
}

func peerName(peer *api.Peer) string {
	const maxNameCols = 18
	return truncateLeft(redact.Line(filepath.Base(peer.Root)), maxNameCols)
}

// peersStatus shows the other worktrees' agents in as much detail as fits, the most urgent first.
func (m *model) peersStatus(cols int) string {
	namesByActivity := map[api.Activity][]string{}
	for _, peer := range m.peersByWait() {
		activity := shownActivity(&peer)
		namesByActivity[activity] = append(namesByActivity[activity], peerName(&peer))
	}

	var inWords, byName, byCount []string
	var mostUrgent, shortened string
	for _, look := range peerLooks {
		names := namesByActivity[look.activity]
		if len(names) == 0 {
			continue
		}
		named := look.glyph + " " + strings.Join(names, ", ")
		inWords = append(inWords, look.style.render(named+" "+string(look.activity)))
		byName = append(byName, look.style.render(named))
		byCount = append(byCount, look.style.render(fmt.Sprint(look.glyph, len(names))))
		var others string
		if len(names) > 1 {
			others = fmt.Sprintf(" +%d", len(names)-1)
		}
		const shortNameCols = 9
		mostUrgent = cmp.Or(mostUrgent, look.style.render(look.glyph+" "+names[0]+others))
		shortened = cmp.Or(shortened, look.style.render(look.glyph+" "+truncate(names[0], shortNameCols)+others))
	}
	if mostUrgent == "" {
		return ""
	}

	oneByName := append([]string{mostUrgent}, byCount[1:]...)
	oneByShortName := append([]string{shortened}, byCount[1:]...)
	for _, version := range [][]string{inWords, byName, oneByName, oneByShortName, byCount} {
		text := strings.Join(version, "  ")
		if width(text) <= cols {
			return text
		}
	}
	return truncate(strings.Join(byCount, " "), cols)
}

// peersByWait returns the other agents, the one that has been in its state longest first.
func (m *model) peersByWait() []api.Peer {
	return slices.SortedStableFunc(slices.Values(m.board.Peers), func(a, b api.Peer) int { return a.Since.Compare(b.Since) })
}

// longestWaiting returns the other agent that has waited longest for the user, or nil.
func (m *model) longestWaiting() *api.Peer {
	for _, peer := range m.peersByWait() {
		if peer.IsWaiting() {
			return &peer
		}
	}
	return nil
}

func (m *model) jumpToWaiting() { m.switchWorktree(m.longestWaiting().Root) }

func jumpHint(m *model) string { return "go to " + peerName(m.longestWaiting()) }

func needWaitingPeer(m *model) string {
	return unless(m.longestWaiting() != nil, "No other agent waits for you. "+m.leaderKey("t")+" lists them all.")
}

// overlapInBanner returns an overlap with a task that the user has not dismissed. It returns
// nil if there is none, or if something more urgent has the banner.
func (m *model) overlapInBanner() *view.Overlap {
	if m.banner() != nil || m.runInBanner() != nil || m.blockerInBanner() != nil || m.board.Task == nil {
		return nil
	}
	for i, overlap := range m.board.Overlaps {
		if !slices.Contains(m.hiddenOverlaps, pairOf(m.board.Task.ID, overlap.Task)) {
			return &m.board.Overlaps[i]
		}
	}
	return nil
}

func overlapText(overlap *view.Overlap) string {
	const maxTitleCols, maxPaths = 24, 3
	return fmt.Sprintf("“%s” has also changed %s", truncate(redact.Line(overlap.Title), maxTitleCols), overlap.PathsText(maxPaths))
}

// taskPair is two tasks in order, so that a banner that was hidden in one worktree stays hidden in the other.
type taskPair [2]contract.TaskID

func pairOf(a, b contract.TaskID) taskPair { return taskPair{min(a, b), max(a, b)} }
