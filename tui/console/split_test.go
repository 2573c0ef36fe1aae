package console

import (
	"bytes"
	"testing"
)

// FuzzSplit checks that the splitter buffers little, that later bytes never change where a part
// ends, and that every part can be decoded.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"aé世\xff", "\x1b[92:124:92;133:3;92u\x1bOA", "\x1b]11;rgb:0/0/0\x1b\\\x1b]10;\a",
		"\x1b[M !!\x1b[<0;1;1M", "\x1b\x1b[12\r", "x\x1b[201",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		taken, ended := splitPaste(input)
		hasEndMarker := bytes.HasSuffix(input[:taken], []byte(pasteEnd))
		holdsBackTooMuch := !ended && len(input)-taken >= len(pasteEnd)
		if ended != hasEndMarker || holdsBackTooMuch {
			t.Fatalf("a paste of %q was cut at %d; ended: %v", input, taken, ended)
		}
		for rest := input; len(rest) > 0; {
			n := split(rest)
			if n == 0 {
				if len(rest) > maxSequence+1 {
					t.Fatalf("holding %d bytes", len(rest))
				}
				return
			}
			for end := 1; end < min(n+4, len(rest)); end++ {
				if early := split(rest[:end]); early != 0 && early != n {
					t.Fatalf("%q is cut at %d, but its first %d bytes at %d", rest, n, end, early)
				}
			}
			decode(rest[:n])
			parseMouse(rest[:n])
			rest = rest[n:]
		}
	})
}
