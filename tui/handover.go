package tui

import "fmt"

// This file holds the harness menu's two ways to add to a handoff: the user's message, and the
// outgoing agent's notes.

func needNextAgent(m *model) string {
	menu, ok := findLayer[*harnessMenu](m)
	return unless(ok && menu.current != nil, "A message goes with a switch. Start the agent, and type to it.")
}

func needAgentToAsk(m *model) string {
	return unless(needAgent(m) == "" && m.board.hasOpenTask(), "No agent is running on a task, so there is none to ask.")
}

func (menu *harnessMenu) toggleAsk(*model) { menu.ask = !menu.ask }

func (menu *harnessMenu) enterMessage(m *model) {
	text := textField("Message", menu.message, "what it should know or do first")
	m.pushLayer(&form{
		title:  "Tell the next agent",
		help:   "It is given this as it takes over, and the task keeps it as your words.",
		fields: []*field{text},
		save: func() {
			menu.message = text.exactText()
			m.popLayer()
		},
	})
}

// handoverLines shows the message and the request for notes, once the user has chosen either.
func (menu *harnessMenu) handoverLines(cols int) []string {
	var lines []string
	if menu.message != "" {
		lines = hangIndent(fitWidth("Message", optionCols), wrapAtMost(menu.message, cols-optionCols, 2))
	}
	if menu.ask {
		text := sessionName(menu.current) + " writes them first, if it is idle."
		lines = append(lines, fitWidth("Notes", optionCols)+truncate(text, cols-optionCols))
	}
	return lines
}

// handoverFooter names the keys that show or add to what the next agent is told.
func (menu *harnessMenu) handoverFooter(m *model) string {
	var parts []string
	if menu.packetBytes > 0 {
		parts = append(parts, fmt.Sprintf("packet %.1f kB", float64(menu.packetBytes)/1000), "p shows it")
	}
	parts = append(parts, "t adds a message")
	if needAgentToAsk(m) == "" {
		parts = append(parts, "a asks for notes")
	}
	return joinDots(muted.renderAll(parts)...)
}
