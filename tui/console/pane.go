package console

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Attach connects the pane to a viewer, and closes the previous viewer. The viewer must already
// have sent its Hello. A nil viewer empties the pane.
func (c *Console) Attach(viewer *pane.Viewer) {
	if old := c.viewer.Swap(viewer); old != nil {
		_ = old.Close() // The old stream is no longer used, so an error does not matter.
	}
	c.paint(func(p *painter) []byte {
		if viewer != nil {
			return nil // The old screen stays until the first new frame, to avoid flicker.
		}
		return p.paintFrame(pane.Frame{})
	})
}

// Play paints a viewer's frames until its stream ends, and returns the error that ended it.
func (c *Console) Play(viewer *pane.Viewer) error {
	var shown pane.Place
	for {
		frame, err := viewer.Next()
		if err != nil {
			return err
		}
		c.paint(func(p *painter) []byte {
			if c.viewer.Load() != viewer {
				return nil
			}
			return p.paintFrame(frame)
		})
		// The scrollback grows with every line of output. That alone is not reported as a scroll.
		shown.History = frame.History
		if shown != frame.Place {
			shown = frame.Place
			c.handle(Scrolled(shown))
		}
		if frame.Copied != nil {
			c.handle(Copied(*frame.Copied))
		}
	}
}

// Type sends bytes to the agent.
func (c *Console) Type(p []byte) {
	if viewer := c.viewer.Load(); viewer != nil {
		_ = viewer.Input(p) // Play reports a broken stream.
	}
}

// Browse scrolls, searches, selects or copies in the pane.
func (c *Console) Browse(req pane.Browse) {
	if viewer := c.viewer.Load(); viewer != nil {
		_ = viewer.Browse(req) // Play reports a broken stream.
	}
}

// Copy puts text on the clipboard, if the terminal allows that.
func (c *Console) Copy(text string) {
	c.paint(func(*painter) []byte { return []byte(ansi.SetSystemClipboard(text)) })
}
