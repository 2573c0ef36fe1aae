package console

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// stroke is a key in any of its encodings: plain, xterm's modifyOtherKeys or
// the kitty protocol. Bubble Tea reads only the first.
type stroke struct {
	tea.KeyMsg
	known  bool // the workbench has a name for it
	action int
}

// The actions of the kitty protocol other than a press.
const (
	repeated = 2
	released = 3
)

// The modifier bits.
const (
	modShift = 1 << iota
	modAlt
	modCtrl

	modLocks = 64 | 128 // Caps Lock and Num Lock
)

// params are the numbers of a control sequence: fields, and their parts.
type params [][]int

func parseParams(text string) params {
	var all params
	for field := range strings.SplitSeq(text, ";") {
		var parts []int
		for part := range strings.SplitSeq(field, ":") {
			n, _ := strconv.ParseUint(part, 10, 24) // What is left out is 0.
			parts = append(parts, int(n))
		}
		all = append(all, parts)
	}
	return all
}

func (p params) at(field, part int) int {
	if field < len(p) && part < len(p[field]) {
		return p[field][part]
	}
	return 0
}

// decode names one part of the input, as cut by [split].
func decode(part []byte) stroke {
	if part[0] != esc || len(part) == 1 {
		char, _ := utf8.DecodeRune(part)
		return character(char)
	}
	if len(part) == 2 {
		return stroke{}
	}
	p := parseParams(string(part[2 : len(part)-1]))
	mods := max(p.at(1, 0)-1, 0) &^ modLocks
	var s stroke
	switch final := part[len(part)-1]; {
	case final == 'u':
		s = chord(kittyCharacter(p, mods), mods)
	case final == '~' && p.at(0, 0) == 27:
		s = chord(rune(p.at(2, 0)), mods)
	case final == '~':
		s.Type, s.known = numberedKeys[p.at(0, 0)]
	default:
		s.Type, s.known = letteredKeys[final]
		s.Alt = mods&(modAlt|modCtrl) != 0 // Either moves by words.
	}
	s.action = p.at(1, 1)
	return s
}

var numberedKeys = map[int]tea.KeyType{
	1: tea.KeyHome, 3: tea.KeyDelete, 4: tea.KeyEnd, 5: tea.KeyPgUp, 6: tea.KeyPgDown, 7: tea.KeyHome, 8: tea.KeyEnd,
}

var letteredKeys = map[byte]tea.KeyType{
	'A': tea.KeyUp, 'B': tea.KeyDown, 'C': tea.KeyRight, 'D': tea.KeyLeft,
	'F': tea.KeyEnd, 'H': tea.KeyHome, 'M': tea.KeyEnter, 'Z': tea.KeyShiftTab,
}

// kittyCharacter picks among the key's own, shifted and US-layout characters.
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

// chord names a character that was typed with modifiers.
func chord(char rune, mods int) stroke {
	if mods&modShift != 0 {
		char = unicode.ToUpper(char)
	} else if mods&modCtrl != 0 {
		char = unicode.ToLower(char) // Under Caps Lock, xterm reports the capital.
	}
	var s stroke
	switch code, ok := controlCode(char); {
	case char == 0, mods&^(modShift|modAlt|modCtrl) != 0:
	case mods&modCtrl != 0:
		s.Type = tea.KeyType(code)
		s.known = ok
	case char == '\t' && mods&modShift != 0:
		s.Type = tea.KeyShiftTab
		s.known = true
	default:
		s = character(char)
	}
	s.Alt = mods&modAlt != 0
	return s
}

func character(char rune) stroke {
	s := stroke{known: true}
	switch {
	case char < ' ', char == rune(tea.KeyBackspace):
		s.Type = tea.KeyType(char)
	case char == ' ':
		s.Type = tea.KeySpace
		s.Runes = []rune{char}
	case char == utf8.RuneError, unicode.In(char, unicode.Co, unicode.Cc):
		s.known = false // Kitty numbers Shift, Ctrl and the like in the private area.
	default:
		s.Type = tea.KeyRunes
		s.Runes = []rune{char}
	}
	return s
}
