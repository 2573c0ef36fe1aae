package console

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Leader is the one chord that the workbench keeps for itself, as its ASCII
// control code.
type Leader byte

// DefaultLeader is Ctrl+\, which no supported harness uses.
const DefaultLeader Leader = '\\' & controlMask

const controlMask = 0x1f

// ParseLeader reads a chord such as "ctrl+]". Empty is the default.
func ParseLeader(chord string) (Leader, error) {
	if chord == "" {
		return DefaultLeader, nil
	}
	key, ok := strings.CutPrefix(strings.ToLower(chord), "ctrl+")
	if key == "space" {
		key = " "
	}
	if ok && len(key) == 1 {
		if twin, taken := map[string]string{"h": "Backspace", "i": "Tab", "j": "a newline", "m": "Enter", "[": "Esc"}[key]; taken {
			return 0, fault.New(fault.Usage, "%s cannot be the leader: terminals send it as %s", chord, twin).
				Try("choose another, such as ctrl+] or ctrl+g")
		}
		if code, ok := controlCode(rune(key[0])); ok {
			return Leader(code), nil
		}
	}
	return 0, fault.New(fault.Usage, "%q cannot be the leader", chord).
		Try(`write ctrl+ and then a letter, space, \, ], ^ or _`)
}

// String is the chord in caret notation, such as ^\.
func (l Leader) String() string {
	if l == 0 {
		return "^Space"
	}
	return "^" + string(rune(l)+'@')
}

func (l Leader) matches(s stroke) bool { return s.known && !s.Alt && s.Type == tea.KeyType(l) }

// controlCode is the byte that Ctrl with the character stands for.
func controlCode(char rune) (byte, bool) {
	return byte(char & controlMask), 'a' <= char && char <= 'z' || strings.ContainsRune(` @[\]^_`, char)
}
