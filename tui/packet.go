package tui

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// openPacket previews the packet of the harness that the switch menu would open on.
func (m *model) openPacket() {
	m.findHarnesses(func(harnesses []api.Harness) {
		u, ok := find[*menu](m)
		if !ok {
			u = newMenu(harnesses, m.session, api.StartParams{})
			m.closeAll()
		}
		u.preview(m)
	})
}

// preview is for one harness, since each is told of the instruction files that it would miss.
func (u *menu) preview(m *model) {
	h := u.harnesses[u.at]
	reader := "the next agent"
	if u.modelled() {
		reader = harnessName(h)
	}
	ask(m, holding, "Compiling the packet", call(api.SessionPreview, h.Name), func(p view.Packet) {
		title := fmt.Sprintf("What %s will be told · %d bytes", reader, p.Bytes)
		m.push(&pager{title: title, text: p.Text, render: func(w int) []string { return packetLines(p.Text, w) }})
	})
}

// packetLines wraps the packet under each line's own indent, and marks its headings.
func packetLines(text string, w int) []string {
	var lines []string
	for _, line := range plainLines(text) {
		body := strings.TrimLeft(line, " ")
		body = strings.TrimPrefix(body, "- ")
		lead := clip(line[:len(line)-len(body)], w/2)
		wrapped := hang(lead, wrap(body, w-width(lead)))
		if strings.HasPrefix(line, "#") {
			wrapped = focused.each(wrapped)
		}
		lines = append(lines, wrapped...)
	}
	return lines
}
