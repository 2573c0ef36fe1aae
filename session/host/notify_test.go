package host

import (
	"sync"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// A host's first request can make an item within the millisecond, which is all that an item's time holds.
func TestAnItemFromAHostsFirstMillisecondIsNews(t *testing.T) {
	n := notifier{told: new(sync.Map)}
	n.configure(&request{
		call:   &control.Call{Worktree: &workspace.Worktree{Root: "/"}},
		config: config.Config{Notify: []string{"/bin/sh", "-c", ":"}},
	})
	first := n.since.Truncate(time.Millisecond)
	item := func(id contract.ItemID, at time.Time) view.Item {
		return view.Item{Item: contract.Item{ID: id, At: at, By: contract.Actor{Role: contract.Agent}}}
	}
	n.announce(t.Context(), api.Board{}, api.Board{Inbox: []view.Item{item(1, first.Add(-time.Millisecond)), item(2, first)}}, false)
	for id, want := range map[contract.ItemID]bool{1: false, 2: true} {
		if _, told := n.told.Load(id); told != want {
			t.Errorf("%s was announced: %t, want %t", id, told, want)
		}
	}
}
