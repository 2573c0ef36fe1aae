package screen

import "unicode/utf8"

// These control characters go by their ASCII names.
const (
	bel = 0x07
	so  = 0x0e // shift out: use the character set G1
	si  = 0x0f // shift in: use the character set G0
	can = 0x18 // cancels a sequence
	sub = 0x1a // cancels a sequence too
	esc = 0x1b
	del = 0x7f

	firstLatin1 = 0xa0 // the first character after the C1 controls
)

const (
	maxParams     = 32
	maxParamValue = 1<<16 - 1
	// maxOSCBytes is the longest OSC that is kept. It is sized for a clipboard write.
	maxOSCBytes = 1 << 20
)

type parserState uint8

const (
	inText parserState = iota
	inEscape
	inCSI
	inOSC
	inOSCEscape     // after an ESC that may begin the OSC's terminator
	inIgnoredString // in a DCS, APC, PM or SOS string
)

// parser splits output into text and sequences, and passes them to its screen.
// It remembers where a write ended, which may be inside a sequence or a rune.
//
// Bytes above 0x7f are always UTF-8, never C1 controls: 0x9c, the one-byte
// string terminator, is also the middle byte of "✳".
type parser struct {
	screen      *Screen
	state       parserState
	partialRune []byte
	seq         sequence
	oscBody     []byte
	discard     bool // The sequence or string is malformed or too long.
}

// sequence is the body of an escape or control sequence.
type sequence struct {
	prefix, intermediate byte
	numParams            int
	params               [maxParams]uint16
	colons               uint32 // Bit i is set if a colon came before parameter i.
}

// param returns parameter i, or zero if it was left out.
func (q *sequence) param(i int) int {
	if i >= q.numParams {
		return 0
	}
	return int(q.params[i])
}

// count returns parameter i as a count or position, for which zero means one.
func (q *sequence) count(i int) int { return max(q.param(i), 1) }

// followsColon reports whether parameter i is a part of the parameter before it.
func (q *sequence) followsColon(i int) bool { return q.colons>>i&1 != 0 }

// addDigit appends a decimal digit to the last parameter.
func (q *sequence) addDigit(digit byte) {
	q.numParams = max(q.numParams, 1)
	last := &q.params[q.numParams-1]
	*last = uint16(min(uint32(*last)*10+uint32(digit), maxParamValue))
}

// parse calls the read method for the current state until the output is used up.
// Each read method returns how many bytes it used. It may use none if it changes
// the state.
func (p *parser) parse(output []byte) {
	for len(output) > 0 {
		var n int
		switch p.state {
		case inText:
			n = p.readText(output)
		case inEscape:
			n = p.readEscape(output[0])
		case inCSI:
			n = p.readCSI(output)
		case inOSC, inIgnoredString:
			n = p.readString(output)
		case inOSCEscape:
			n = p.readTerminator(output[0])
		}
		output = output[n:]
	}
}

func isControl(b byte) bool { return b < ' ' || b == del }

func isPrintableASCII(b byte) bool { return b >= ' ' && b < del }

func (p *parser) readText(data []byte) int {
	if len(p.partialRune) > 0 {
		return p.readRuneByte(data[0])
	}
	i := 0
	for i < len(data) && p.state == inText {
		b := data[i]
		switch {
		case b >= utf8.RuneSelf:
			i += p.readRune(data[i:])
		case isControl(b):
			p.control(b)
			i++
		default:
			start := i
			for i < len(data) && isPrintableASCII(data[i]) {
				i++
			}
			p.screen.printer.printASCII(data[start:i])
		}
	}
	return i
}

func (p *parser) readRune(data []byte) int {
	r, n := utf8.DecodeRune(data)
	if r != utf8.RuneError {
		p.screen.printer.printRune(r)
		return n
	}
	// The rune is invalid or incomplete. Reading it byte by byte gives the same
	// result wherever the writes were cut.
	n = p.readRuneByte(data[0])
	for n < len(data) && len(p.partialRune) > 0 {
		n += p.readRuneByte(data[n])
	}
	return n
}

// readRuneByte adds a byte to an incomplete rune, and prints the rune once it is
// complete or known to be invalid.
func (p *parser) readRuneByte(b byte) int {
	p.partialRune = append(p.partialRune, b)
	if !utf8.FullRune(p.partialRune) {
		return 1
	}
	r, n := utf8.DecodeRune(p.partialRune)
	interrupted := n < len(p.partialRune)
	p.partialRune = p.partialRune[:0]
	p.screen.printer.printRune(r)
	if interrupted {
		return 0 // The byte begins something else, so it is read again.
	}
	return 1
}

// control handles a control character, which may come in the middle of a sequence.
func (p *parser) control(b byte) {
	switch b {
	case esc:
		p.beginEscape()
	case can, sub:
		p.state = inText
	default:
		p.screen.handleControl(b)
	}
}

// beginEscape clears only the first parameter, for speed. nextParam clears each
// of the others when it is reached.
func (p *parser) beginEscape() {
	p.state = inEscape
	p.discard = false
	p.seq.prefix = 0
	p.seq.intermediate = 0
	p.seq.numParams = 0
	p.seq.colons = 0
	p.seq.params[0] = 0
}

// addIntermediate records a sequence's intermediate byte. A sequence with two is
// discarded, because the screen supports no such sequence.
func (p *parser) addIntermediate(b byte) {
	if p.seq.intermediate != 0 {
		p.discard = true
	}
	p.seq.intermediate = b
}

func (p *parser) readEscape(b byte) int {
	afterESC := p.seq.intermediate == 0
	switch {
	case isControl(b):
		p.control(b)
	case b > del:
		p.state = inText
		return 0
	case b < '0':
		p.addIntermediate(b)
	case afterESC && b == '[':
		p.state = inCSI
	case afterESC && b == ']':
		p.state = inOSC
		p.oscBody = p.oscBody[:0]
	case afterESC && (b == 'P' || b == 'X' || b == '^' || b == '_'): // DCS, SOS, PM, APC
		p.state = inIgnoredString
		p.discard = true
	default:
		p.state = inText
		if !p.discard {
			p.screen.handleEscape(p.seq.intermediate, b)
		}
	}
	return 1
}

func (p *parser) readCSI(data []byte) int {
	q := &p.seq
	for i, b := range data {
		switch {
		case b >= '0' && b <= '9':
			q.addDigit(b - '0')
		case b == ';' || b == ':':
			p.nextParam(b == ':')
		case b >= '@' && b < del: // the final byte
			p.state = inText
			if !p.discard {
				p.screen.handleCSI(q, b)
			}
			return i + 1
		case isControl(b):
			p.control(b)
			return i + 1
		case b < '0':
			p.addIntermediate(b)
		case b < '@' && q.numParams == 0 && q.prefix == 0: // one of < = > ?
			q.prefix = b
		default:
			p.discard = true
		}
	}
	return len(data)
}

func (p *parser) nextParam(afterColon bool) {
	q := &p.seq
	q.numParams = max(q.numParams, 1)
	if q.numParams == maxParams {
		p.discard = true
		return
	}
	if afterColon {
		q.colons |= 1 << q.numParams
	}
	q.params[q.numParams] = 0
	q.numParams++
}

// readString reads the body of an OSC or of an ignored string, up to and
// including the next control character.
func (p *parser) readString(data []byte) int {
	n := 0
	for n < len(data) && data[n] >= ' ' {
		n++
	}
	if len(p.oscBody)+n > maxOSCBytes {
		p.discard = true
	}
	if !p.discard {
		p.oscBody = append(p.oscBody, data[:n]...)
	}
	if n == len(data) {
		return n
	}

	b := data[n]
	switch {
	case b == bel && p.state == inOSC:
		p.endOSC("\a")
	case b == esc && p.state == inOSC:
		p.state = inOSCEscape
	case b == esc || b == can || b == sub:
		p.control(b)
	}
	return n + 1
}

// readTerminator reads the byte after an ESC inside an OSC. A backslash ends the
// OSC. Any other byte abandons it, because the ESC began a new sequence.
func (p *parser) readTerminator(b byte) int {
	if b != '\\' {
		p.beginEscape()
		return 0
	}
	p.endOSC(stringTerminator)
	return 1
}

func (p *parser) endOSC(terminator string) {
	p.state = inText
	if !p.discard {
		p.screen.handleOSC(string(p.oscBody), terminator)
	}
	if cap(p.oscBody) > maxOSCText {
		p.oscBody = nil // Free the memory that a large clipboard write took.
	}
}
