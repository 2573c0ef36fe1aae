package console

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b

	pasteStart  = "\x1b[200~"
	pasteEnd    = "\x1b[201~"
	legacyMouse = "\x1b[M" // three bytes follow: the button, the column and the row
	colorReply  = "\x1b]1" // OSC 10 or 11, the only OSC replies that the console asks for

	legacyMouseLen = len(legacyMouse) + 3

	// maxSequence limits how many bytes are buffered for a sequence that never ends.
	maxSequence = 256
)

// split returns the length of the character or escape sequence that p starts with, or 0 if it is
// incomplete. An Esc that starts no sequence has length 1. Alt and a key are therefore two parts,
// so an Esc cannot hide a leader that follows it.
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
		return splitOSC(p)
	case bytes.HasPrefix(p, []byte(legacyMouse)):
		if len(p) >= legacyMouseLen {
			return legacyMouseLen
		}
		return 0
	case p[1] == '[', p[1] == 'O':
		return splitControl(p)
	}
	return 1
}

// splitControl measures a CSI or SS3 sequence. A sequence with an invalid byte ends before that
// byte.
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

// splitOSC measures an OSC string, which ends with BEL or ST.
func splitOSC(p []byte) int {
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

// splitPaste returns how many bytes of p certainly belong to the current paste, and whether they
// end it. It holds back bytes that may be the start of the end marker.
func splitPaste(p []byte) (n int, ended bool) {
	if i := bytes.Index(p, []byte(pasteEnd)); i >= 0 {
		return i + len(pasteEnd), true
	}
	if i := bytes.LastIndexByte(p, esc); i >= 0 && bytes.HasPrefix([]byte(pasteEnd), p[i:]) {
		return i, false
	}
	return len(p), false
}
