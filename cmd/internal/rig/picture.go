package rig

import "github.com/stepseal/stepseal/cmd/internal/picture"

// Picture draws the screen as SVG.
func (term *Terminal) Picture(theme picture.Theme) string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return picture.SVG(term.screen, theme)
}
