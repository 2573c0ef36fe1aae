package console

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Attach makes the pane that of a viewer which has said hello, and closes the
// one before. With nil, the pane is emptied.
func (c *Console) Attach(viewer *pane.Viewer) {
	if old := c.viewer.Swap(viewer); old != nil {
		_ = old.Close() // Nothing more is wanted of it.
	}
	c.paint(func(p *painter) []byte {
		c.scroll = scrollback{}
		if viewer != nil {
			return nil // The old screen stays until the first frame, without a flash.
		}
		return p.apply(pane.Frame{})
	})
}

// Play paints a viewer's frames until its stream ends, and returns why it did.
func (c *Console) Play(viewer *pane.Viewer) error {
	for {
		frame, err := viewer.Next()
		if err != nil {
			return err
		}
		moved := false
		c.paint(func(p *painter) []byte {
			if c.viewer.Load() != viewer {
				return nil
			}
			moved = c.scroll.observe(frame)
			return p.apply(frame)
		})
		if moved {
			c.handle(Scrolled{frame.Offset, frame.History})
		}
	}
}

// Type sends bytes to the agent.
func (c *Console) Type(p []byte) {
	if viewer := c.viewer.Load(); viewer != nil {
		_ = viewer.Input(p) // Play reports a broken stream.
	}
}

// Scroll moves the pane's view down by some rows, or up if they are negative.
// It stops at the oldest row and at the live screen.
func (c *Console) Scroll(rows int) {
	c.mu.Lock()
	offset := c.scroll.move(rows)
	c.mu.Unlock()
	if viewer := c.viewer.Load(); viewer != nil {
		_ = viewer.Scroll(offset) // Play reports a broken stream.
	}
}

// Copy puts text on the clipboard, if the terminal allows that.
func (c *Console) Copy(text string) {
	c.paint(func(*painter) []byte { return []byte(ansi.SetSystemClipboard(text)) })
}

// PaneText is what the pane shows, as plain text.
func (c *Console) PaneText() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.painter.text()
}

// scrollback follows the pane's offset, which both ends move: we by keys, often
// faster than frames return, and the host as output arrives.
type scrollback struct {
	shown  Scrolled
	wanted int
	asked  []int // offsets on their way to the host
}

func (s *scrollback) move(rows int) (offset int) {
	if offset = max(min(s.wanted-rows, s.shown.History), 0); offset != s.wanted {
		s.wanted, s.asked = offset, append(s.asked, offset)
	}
	return offset
}

// observe reports whether a frame moved the view.
func (s *scrollback) observe(frame pane.Frame) bool {
	moved := frame.Offset != s.shown.Offset
	s.shown = Scrolled{frame.Offset, frame.History}
	if frame.Offset == s.wanted || moved && !slices.Contains(s.asked, frame.Offset) {
		s.wanted, s.asked = frame.Offset, nil
	}
	return moved
}
