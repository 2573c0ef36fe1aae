package console

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b

	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	oldMouse   = "\x1b[M" // three bytes follow
	colorReply = "\x1b]1" // OSC 10 or 11, the only strings that we ask for

	// maxSequence bounds what is kept of a sequence that never ends.
	maxSequence = 256
)

// split returns the length of the character or escape sequence that p starts
// with, or 0 if more of it is to come. An Esc that starts no sequence stands
// alone, so an Alt chord is two parts and cannot hide the leader.
func split(p []byte) int {
	switch {
	case p[0] != esc:
		if !utf8.FullRune(p) {
			return 0
		}
		_, n := utf8.DecodeRune(p)
		return n
	case bytes.HasPrefix([]byte(colorReply), p):
		return 0
	case bytes.HasPrefix(p, []byte(colorReply)):
		return splitString(p)
	case bytes.HasPrefix(p, []byte(oldMouse)):
		if n := len(oldMouse) + 3; len(p) >= n {
			return n
		}
		return 0
	case p[1] == '[', p[1] == 'O':
		return splitControl(p)
	}
	return 1
}

// splitControl measures a CSI or SS3 sequence. One that is broken off ends
// before the byte that broke it.
func splitControl(p []byte) int {
	for i := 2; i < len(p); i++ {
		switch {
		case '@' <= p[i] && p[i] <= '~':
			return i + 1
		case p[i] < ' ' || p[i] > '~' || i == maxSequence:
			return i
		}
	}
	return 0
}

// splitString measures an OSC string, which ends with BEL or ST.
func splitString(p []byte) int {
	for i := len(colorReply); i < len(p); i++ {
		switch {
		case p[i] == '\a':
			return i + 1
		case p[i] == esc && i+1 == len(p):
			return 0
		case p[i] == esc && p[i+1] == '\\':
			return i + 2
		case p[i] < ' ' || i == maxSequence:
			return i
		}
	}
	return 0
}

// splitPaste returns how much of p surely belongs to the paste in progress, and
// whether that much ends it.
func splitPaste(p []byte) (n int, ended bool) {
	if i := bytes.Index(p, []byte(pasteEnd)); i >= 0 {
		return i + len(pasteEnd), true
	}
	if i := bytes.LastIndexByte(p, esc); i >= 0 && bytes.HasPrefix([]byte(pasteEnd), p[i:]) {
		return i, false
	}
	return len(p), false
}
