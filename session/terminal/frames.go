package terminal

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// paint sends v frames until ctx ends, the terminal closes or a send fails.
func (t *Terminal) paint(ctx context.Context, v *viewer) error {
	var (
		pace pacer
		held <-chan time.Time // set while a synchronized update holds frames back
	)
	for last := false; !last; {
		overdue := false
		select {
		case <-v.wake:
		case <-held:
			overdue = true
		case <-t.open.Done():
			overdue = true
			last = true
		case <-ctx.Done():
			return nil
		}
		frame, changed, syncing := t.nextFrame(v, overdue)
		if syncing {
			if held == nil {
				held = time.After(t.timing.sync)
			}
			continue
		}
		held = nil
		if !changed {
			continue
		}
		if err := v.stream.Send(frame); err != nil {
			return err
		}
		time.Sleep(pace.after(frame, time.Now()))
	}
	return nil
}

// nextFrame returns what v has not seen, unless the program is partway through
// a synchronized update that is not yet overdue.
func (t *Terminal) nextFrame(v *viewer, overdue bool) (frame pane.Frame, changed, syncing bool) {
	t.withScreen(func() {
		if overdue {
			t.screen.EndSync()
		}
		syncing = t.screen.Syncing()
		if syncing {
			return
		}
		frame, changed = v.view.Frame()
		if len(v.signals) > 0 {
			frame.Signals = append(frame.Signals, v.signals...)
			v.signals = nil
			changed = true
		}
	})
	return frame, changed, syncing
}

const (
	paceWindow = 8 * time.Millisecond
	paceBudget = 2048 // bytes per window
	frameCost  = 128  // what even an empty frame counts for
)

// pacer lets an echoed key through at once, but spaces out large frames and
// storms of small ones, so that a flood costs a viewer one frame per window.
type pacer struct {
	start time.Time
	spent int
}

// after returns how long to pause, having sent frame at now.
func (p *pacer) after(frame pane.Frame, now time.Time) time.Duration {
	if now.Sub(p.start) >= paceWindow {
		p.start = now
		p.spent = 0
	}
	p.spent += frameCost
	for _, row := range frame.Rows {
		p.spent += len(row.Text)
	}
	if p.spent < paceBudget {
		return 0
	}
	return paceWindow - now.Sub(p.start)
}
