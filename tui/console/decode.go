package console

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// keystroke is a decoded key. A terminal may encode keys as plain bytes, with xterm's
// modifyOtherKeys or with the kitty protocol. Bubble Tea reads only plain bytes, so this package
// decodes keys itself.
type keystroke struct {
	tea.KeyMsg
	isKnown bool // the workbench has a name for this key
	action  int  // actionRepeat or actionRelease; any other value is a press
}

// The actions of the kitty protocol other than a press.
const (
	actionRepeat  = 2
	actionRelease = 3
)

// The modifier bits.
const (
	modShift = 1 << iota
	modAlt
	modCtrl

	modLocks = 64 | 128 // Caps Lock and Num Lock
)

// params holds the numbers of a control sequence. Semicolons separate its fields, and colons
// separate the parts of a field.
type params [][]int

func parseParams(text string) params {
	var all params
	for field := range strings.SplitSeq(text, ";") {
		var parts []int
		for part := range strings.SplitSeq(field, ":") {
			n, _ := strconv.ParseUint(part, 10, 24) // An omitted number counts as 0.
			parts = append(parts, int(n))
		}
		all = append(all, parts)
	}
	return all
}

// at returns one part of a field, or 0 if the sequence does not have it.
func (p params) at(field, part int) int {
	if field < len(p) && part < len(p[field]) {
		return p[field][part]
	}
	return 0
}

// decode identifies the key in one character or escape sequence, as measured by [split].
func decode(part []byte) keystroke {
	const modifyOtherKeysCode = 27
	if part[0] != esc || len(part) == 1 {
		char, _ := utf8.DecodeRune(part)
		return decodeCharacter(char)
	}
	if len(part) == 2 { // The sequence was cut off after its introducer.
		return keystroke{}
	}

	numbers := parseParams(string(part[2 : len(part)-1]))
	mods := max(numbers.at(1, 0)-1, 0) &^ modLocks // Terminals send the modifier bits plus one.
	final := part[len(part)-1]
	var key keystroke
	switch {
	case final == 'u':
		key = decodeChord(kittyCharacter(numbers, mods), mods)
	case final == '~' && numbers.at(0, 0) == modifyOtherKeysCode:
		key = decodeChord(rune(numbers.at(2, 0)), mods)
	case final == '~':
		key.Type, key.isKnown = numberedKeys[numbers.at(0, 0)]
	default:
		key.Type, key.isKnown = letteredKeys[final]
		key.Alt = mods&(modAlt|modCtrl) != 0 // With an arrow, both Alt and Ctrl move by words.
	}
	key.action = numbers.at(1, 1)
	return key
}

var numberedKeys = map[int]tea.KeyType{
	1: tea.KeyHome, 3: tea.KeyDelete, 4: tea.KeyEnd, 5: tea.KeyPgUp, 6: tea.KeyPgDown, 7: tea.KeyHome, 8: tea.KeyEnd,
}

var letteredKeys = map[byte]tea.KeyType{
	'A': tea.KeyUp, 'B': tea.KeyDown, 'C': tea.KeyRight, 'D': tea.KeyLeft,
	'F': tea.KeyEnd, 'H': tea.KeyHome, 'M': tea.KeyEnter, 'Z': tea.KeyShiftTab,
}

// kittyCharacter chooses among the three characters that kitty can report for a key: its own, its
// shifted one, and the one in the US layout.
func kittyCharacter(p params, mods int) rune {
	const keypadEnter = 57414
	own := rune(p.at(0, 0))
	shifted := rune(p.at(0, 1))
	base := rune(p.at(0, 2))
	switch {
	case own == keypadEnter:
		return '\r'
	case mods&modCtrl != 0 && own > unicode.MaxASCII && base != 0:
		return base
	case mods&modShift != 0 && shifted != 0:
		return shifted
	}
	return own
}

// decodeChord identifies a character that was typed with modifiers.
func decodeChord(char rune, mods int) keystroke {
	if mods&modShift != 0 {
		char = unicode.ToUpper(char)
	} else if mods&modCtrl != 0 {
		char = unicode.ToLower(char) // Under Caps Lock, xterm reports the capital.
	}

	hasOtherModifier := mods&^(modShift|modAlt|modCtrl) != 0
	var key keystroke
	switch {
	case char == 0, hasOtherModifier:
		key.isKnown = false
	case mods&modCtrl != 0:
		code, ok := controlCode(char)
		key.Type = tea.KeyType(code)
		key.isKnown = ok
	case char == '\t' && mods&modShift != 0:
		key.Type = tea.KeyShiftTab
		key.isKnown = true
	default:
		key = decodeCharacter(char)
	}
	key.Alt = mods&modAlt != 0
	return key
}

func decodeCharacter(char rune) keystroke {
	key := keystroke{isKnown: true}
	switch {
	case char < ' ', char == rune(tea.KeyBackspace):
		key.Type = tea.KeyType(char)
	case char == ' ':
		key.Type = tea.KeySpace
		key.Runes = []rune{char}
	case char == utf8.RuneError, unicode.In(char, unicode.Co, unicode.Cc):
		key.isKnown = false // Kitty reports keys such as Shift and Ctrl as private-use characters.
	default:
		key.Type = tea.KeyRunes
		key.Runes = []rune{char}
	}
	return key
}
