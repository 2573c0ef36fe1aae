package terminal

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// sendFrames sends frames until ctx ends, the terminal closes or a send fails.
func (v *viewer) sendFrames(ctx context.Context) error {
	t := v.term
	var limiter frameLimiter
	var syncTimeout <-chan time.Time // set while a synchronized update holds frames back
	isLast := false
	for !isLast {
		endSync := false
		select {
		case <-v.wakeup:
		case <-syncTimeout:
			endSync = true
		case <-t.lifetime.Done():
			endSync = true
			isLast = true
		case <-ctx.Done():
			return nil
		}

		frame, changed, syncing := v.nextFrame(endSync)
		if syncing {
			if syncTimeout == nil {
				syncTimeout = time.After(t.timing.syncTimeout)
			}
			continue
		}
		syncTimeout = nil
		if !changed {
			continue
		}

		if err := v.stream.Send(frame); err != nil {
			return err
		}
		time.Sleep(limiter.pauseAfter(frame, time.Now()))
	}
	return nil
}

// nextFrame returns what the viewer has not seen yet. It returns no frame while the
// program is partway through a synchronized update, unless endSync is true.
func (v *viewer) nextFrame(endSync bool) (frame pane.Frame, changed, syncing bool) {
	t := v.term
	t.withScreen(func() {
		if endSync {
			t.screen.EndSync()
		}
		syncing = t.screen.IsSyncing()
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
	rateWindow     = 8 * time.Millisecond
	bytesPerWindow = 2048
	frameOverhead  = 128 // the bytes that even an empty frame counts for
)

// frameLimiter lets an echoed key through at once, but spaces out large frames and
// bursts of small ones. A flood of output then costs a viewer one frame per window.
type frameLimiter struct {
	windowStart time.Time
	bytesSent   int
}

// pauseAfter records that frame was sent at now, and returns how long to wait
// before the next frame.
func (l *frameLimiter) pauseAfter(frame pane.Frame, now time.Time) time.Duration {
	if now.Sub(l.windowStart) >= rateWindow {
		l.windowStart = now
		l.bytesSent = 0
	}
	l.bytesSent += frameOverhead
	for _, row := range frame.Rows {
		l.bytesSent += len(row.Text)
	}
	if l.bytesSent < bytesPerWindow {
		return 0
	}
	return rateWindow - now.Sub(l.windowStart)
}
