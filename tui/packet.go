package tui

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// openPacket previews the packet for the harness that the menu has selected, or would select if it
// were opened.
func (m *model) openPacket() {
	m.loadHarnesses(func(harnesses []api.Harness) {
		menu, ok := findLayer[*harnessMenu](m)
		if !ok {
			menu = newHarnessMenu(harnesses, m.session, api.StartParams{})
			m.closeLayers()
		}
		menu.previewPacket(m)
	})
}

// previewPacket shows the packet for the selected harness. Packets differ by harness, because each
// one names the instruction files that its harness would not read by itself.
func (menu *harnessMenu) previewPacket(m *model) {
	h := menu.harness()
	reader := "the next agent"
	if menu.hasModels() {
		reader = harnessName(h)
	}
	preview := &pager{}
	load := func(then func()) {
		sendRequest(m, jobBlocking, "Compiling the packet", call(api.SessionPreview, h.Name), func(p view.Packet) {
			preview.title = fmt.Sprintf("What %s will be told · %d bytes", reader, p.Bytes)
			preview.text = p.Text
			preview.linesCols = 0
			menu.packetBytes = p.Bytes
			then()
		})
	}
	preview.render = func(cols int) []string { return packetLines(preview.text, cols) }
	preview.reload = func() { load(func() {}) }
	load(func() { m.pushLayer(preview) })
}

func needPacket(m *model) string {
	p, ok := findLayer[*pager](m)
	return unless(ok && p.reload != nil, "That key acts in the packet.")
}

// reloadPacket compiles the previewed packet again, if one is open.
func (m *model) reloadPacket() {
	if p, ok := findLayer[*pager](m); ok && p.reload != nil {
		p.reload()
	}
}

// packetLines wraps each line of the packet under its own indent, and highlights the headings.
func packetLines(text string, cols int) []string {
	var lines []string
	for _, line := range plainLines(text) {
		wrapped := wrapIndented(line, cols)
		if strings.HasPrefix(line, "#") {
			wrapped = focused.renderAll(wrapped)
		}
		lines = append(lines, wrapped...)
	}
	return lines
}
