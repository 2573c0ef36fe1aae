package screen

import "unicode/utf8"

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	firstLatin1 = 0xa0 // the first character after the C1 controls

	maxParams = 32
	maxParam  = 1<<16 - 1
	// maxString is the longest OSC kept. It is sized for a clipboard write.
	maxString = 1 << 20
)

type state uint8

const (
	inText state = iota
	inEscape
	inCSI
	inOSC
	inOSCEscape // after an ESC that may begin the terminator
	inIgnored   // in a DCS, APC, PM or SOS string
)

// parser is where the output left off, which may be within a sequence or a rune.
//
// Bytes above 0x7f are always UTF-8, never C1 controls: 0x9c, the one-byte
// string terminator, is also the middle of "✳".
type parser struct {
	state   state
	partial []byte // the start of a rune
	seq     sequence
	str     []byte
	discard bool // the sequence or string is malformed or too long
}

// sequence is the body of an escape or control sequence.
type sequence struct {
	prefix, intermediate byte
	n                    int
	params               [maxParams]uint16
	colons               uint32 // bit i is set if a colon came before parameter i
}

// param returns parameter i, or zero if it was left out.
func (q *sequence) param(i int) int {
	if i >= q.n {
		return 0
	}
	return int(q.params[i])
}

// count returns parameter i as a count or position, for which zero means one.
func (q *sequence) count(i int) int { return max(q.param(i), 1) }

// Write interprets output, which may be cut anywhere. It never fails.
func (s *Screen) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		var n int
		switch s.parser.state {
		case inText:
			n = s.readText(rest)
		case inEscape:
			n = s.readEscape(rest[0])
		case inCSI:
			n = s.readCSI(rest)
		case inOSC, inIgnored:
			n = s.readString(rest)
		case inOSCEscape:
			n = s.readTerminator(rest[0])
		}
		rest = rest[n:]
	}
	return len(p), nil
}

// Each read method returns how many bytes it used. It may use none if it
// changes the state.

func (s *Screen) readText(p []byte) int {
	if len(s.parser.partial) > 0 {
		return s.finishRune(p[0])
	}
	i := 0
	for i < len(p) && s.parser.state == inText {
		switch b := p[i]; {
		case b >= utf8.RuneSelf:
			i += s.readRune(p[i:])
		case b < ' ' || b == del:
			s.control(b)
			i++
		default:
			start := i
			for i < len(p) && p[i]-' ' < del-' ' {
				i++
			}
			s.printASCII(p[start:i])
		}
	}
	return i
}

func (s *Screen) readRune(p []byte) int {
	r, n := utf8.DecodeRune(p)
	if r == utf8.RuneError {
		// Going byte by byte treats a bad rune the same wherever writes are cut.
		for n = 0; n < len(p) && (n == 0 || len(s.parser.partial) > 0); {
			n += s.finishRune(p[n])
		}
		return n
	}
	s.printRune(r)
	return n
}

// finishRune adds a byte to an incomplete rune.
func (s *Screen) finishRune(b byte) int {
	p := &s.parser
	p.partial = append(p.partial, b)
	if !utf8.FullRune(p.partial) {
		return 1
	}
	r, n := utf8.DecodeRune(p.partial)
	interrupted := n < len(p.partial)
	p.partial = p.partial[:0]
	s.printRune(r)
	if interrupted {
		return 0
	}
	return 1
}

// control performs a C0 control, which may come in the middle of a sequence.
func (s *Screen) control(b byte) {
	switch b {
	case esc:
		s.parser.begin(inEscape)
	case can, sub:
		s.parser.state = inText
	case bel:
		s.outbox.ring()
	case '\b':
		s.moveToColumn(s.column() - 1)
	case '\t':
		s.tabForward(1)
	case '\n', '\v', '\f':
		s.index()
		if s.modes.newline {
			s.cur.x = 0
		}
	case '\r':
		s.cur.x = 0
	case 0x0e: // SO
		s.cur.charset = 1
	case 0x0f: // SI
		s.cur.charset = 0
	}
}

func (p *parser) begin(next state) {
	p.state = next
	p.discard = false
	q := &p.seq
	q.prefix = 0
	q.intermediate = 0
	q.n = 0
	q.colons = 0
	q.params[0] = 0
}

// addIntermediate records a sequence's intermediate byte. None that the screen
// acts on has two.
func (p *parser) addIntermediate(b byte) {
	p.discard = p.discard || p.seq.intermediate != 0
	p.seq.intermediate = b
}

func (s *Screen) readEscape(b byte) int {
	p := &s.parser
	bare := p.seq.intermediate == 0
	switch {
	case b < ' ' || b == del:
		s.control(b)
	case b > del:
		p.state = inText
		return 0
	case b < '0':
		p.addIntermediate(b)
	case bare && b == '[':
		p.state = inCSI
	case bare && b == ']':
		p.state = inOSC
		p.str = p.str[:0]
	case bare && (b == 'P' || b == 'X' || b == '^' || b == '_'):
		p.state = inIgnored
		p.discard = true
	default:
		p.state = inText
		if !p.discard {
			s.escape(p.seq.intermediate, b)
		}
	}
	return 1
}

func (s *Screen) readCSI(data []byte) int {
	p := &s.parser
	q := &s.parser.seq
	for i, b := range data {
		switch {
		case b-'0' <= 9:
			q.n = max(q.n, 1)
			q.params[q.n-1] = uint16(min(uint32(q.params[q.n-1])*10+uint32(b-'0'), maxParam))
		case b == ';' || b == ':':
			p.nextParam(b == ':')
		case b >= '@' && b < del:
			p.state = inText
			if !p.discard {
				s.csi(q, b)
			}
			return i + 1
		case b < ' ' || b == del:
			s.control(b)
			return i + 1
		case b < '0':
			p.addIntermediate(b)
		case b < '@' && q.n == 0 && q.prefix == 0:
			q.prefix = b
		default:
			p.discard = true
		}
	}
	return len(data)
}

func (p *parser) nextParam(colon bool) {
	q := &p.seq
	q.n = max(q.n, 1)
	if q.n == maxParams {
		p.discard = true
		return
	}
	if colon {
		q.colons |= 1 << q.n
	}
	q.params[q.n] = 0
	q.n++
}

func (s *Screen) readString(data []byte) int {
	p := &s.parser
	n := 0
	for n < len(data) && data[n] >= ' ' {
		n++
	}
	p.discard = p.discard || len(p.str)+n > maxString
	if !p.discard {
		p.str = append(p.str, data[:n]...)
	}
	if n == len(data) {
		return n
	}
	switch b := data[n]; {
	case b == bel && p.state == inOSC:
		s.endOSC("\a")
	case b == esc && p.state == inOSC:
		p.state = inOSCEscape
	case b == esc || b == can || b == sub:
		s.control(b)
	}
	return n + 1
}

// readTerminator ends an OSC, or abandons it if its ESC began something else.
func (s *Screen) readTerminator(b byte) int {
	if b != '\\' {
		s.parser.begin(inEscape)
		return 0
	}
	s.endOSC(stringEnd)
	return 1
}

func (s *Screen) endOSC(terminator string) {
	p := &s.parser
	p.state = inText
	if !p.discard {
		s.osc(string(p.str), terminator)
	}
	if cap(p.str) > maxText {
		p.str = nil
	}
}
