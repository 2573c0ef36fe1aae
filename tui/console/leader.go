package console

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Leader is the one key combination that the workbench does not pass to the agent. Its value is the
// ASCII control code.
type Leader byte

// DefaultLeader is Ctrl+\, which no supported harness uses.
const DefaultLeader Leader = '\\' & controlMask

const controlMask = 0x1f

// ParseLeader reads a key combination such as "ctrl+]". An empty string gives [DefaultLeader].
func ParseLeader(chord string) (Leader, error) {
	if chord == "" {
		return DefaultLeader, nil
	}
	key, hasCtrl := strings.CutPrefix(strings.ToLower(chord), "ctrl+")
	if key == "space" {
		key = " "
	}
	if hasCtrl && len(key) == 1 {
		sameCodeAs := map[string]string{"h": "Backspace", "i": "Tab", "j": "a newline", "m": "Enter", "[": "Esc"}
		if other, ok := sameCodeAs[key]; ok {
			return 0, fault.New(fault.Usage, "%s cannot be the leader: terminals send it as %s", chord, other).
				Try("choose another, such as ctrl+] or ctrl+g")
		}
		if code, ok := controlCode(rune(key[0])); ok {
			return Leader(code), nil
		}
	}
	return 0, fault.New(fault.Usage, "%q cannot be the leader", chord).
		Try(`write ctrl+ and then a letter, space, \, ], ^ or _`)
}

// String returns the leader in caret notation, such as ^\.
func (l Leader) String() string {
	if l == 0 {
		return "^Space"
	}
	return "^" + string(rune(l)+'@')
}

func (l Leader) matches(key keystroke) bool {
	return key.isKnown && !key.Alt && key.Type == tea.KeyType(l)
}

// controlCode returns the byte that a terminal sends for Ctrl and the character, and whether there
// is one.
func controlCode(char rune) (code byte, ok bool) {
	isLetter := 'a' <= char && char <= 'z'
	return byte(char & controlMask), isLetter || strings.ContainsRune(` @[\]^_`, char)
}
