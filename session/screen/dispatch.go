package screen

// escape performs ESC, an optional intermediate byte, and a final byte.
func (s *Screen) escape(intermediate, final byte) {
	switch intermediate {
	case 0:
		s.bareEscape(final)
	case '(', ')': // SCS
		s.cur.graphics[intermediate-'('] = final == '0'
	case '#':
		if final == '8' { // DECALN
			s.alignmentPattern()
		}
	}
}

func (s *Screen) bareEscape(final byte) {
	switch final {
	case '7': // DECSC
		s.saveCursor()
	case '8': // DECRC
		s.restoreCursor()
	case '=', '>': // DECKPAM, DECKPNM
		s.modes.Keypad = final == '='
	case 'D': // IND
		s.index()
	case 'E': // NEL
		s.index()
		s.cur.x = 0
	case 'H': // HTS
		s.tabs[s.column()] = true
	case 'M': // RI
		s.reverseIndex()
	case 'c': // RIS
		s.reset()
	}
}

// csi performs a control sequence. Unknown ones are ignored.
func (s *Screen) csi(q *sequence, final byte) {
	switch {
	case q.prefix != 0 || q.intermediate != 0:
		s.extendedCSI(q, final)
	case final == 'm':
		s.cur.pen.apply(q)
	default:
		s.standardCSI(q, final)
	}
}

func (s *Screen) standardCSI(q *sequence, final byte) {
	switch n, bg := q.count(0), s.cur.pen.bg; final {
	case 'A': // CUU
		s.moveDown(-n)
	case 'B', 'e': // CUD, VPR
		s.moveDown(n)
	case 'C', 'a': // CUF, HPR
		s.moveToColumn(s.cur.x + n)
	case 'D': // CUB
		s.moveToColumn(s.column() - n)
	case 'E': // CNL
		s.cur.x = 0
		s.moveDown(n)
	case 'F': // CPL
		s.cur.x = 0
		s.moveDown(-n)
	case 'G', '`': // CHA, HPA
		s.moveToColumn(n - 1)
	case 'H', 'f': // CUP, HVP
		s.moveTo(q.count(1)-1, n-1)
	case 'd': // VPA
		s.moveTo(s.cur.x, n-1)
	case 'I': // CHT
		s.tabForward(n)
	case 'Z': // CBT
		s.tabBack(n)
	case 'g': // TBC
		s.clearTabs(q.param(0))
	case 's': // SCOSC
		s.saveCursor()
	case 'u': // SCORC
		s.restoreCursor()

	case 'J': // ED
		s.eraseInDisplay(q.param(0))
	case 'K': // EL
		s.eraseInLine(q.param(0))
	case 'X': // ECH
		s.cur.x = s.column()
		s.row().erase(s.cur.x, min(s.cur.x+n, s.cols), bg)
	case '@': // ICH
		s.cur.x = s.column()
		s.row().insert(s.cur.x, n, bg)
	case 'P': // DCH
		s.cur.x = s.column()
		s.row().remove(s.cur.x, n, bg)
	case 'b': // REP
		s.repeat(n)

	case 'L': // IL
		s.editRows(s.insertRows, n)
	case 'M': // DL
		s.editRows(s.deleteRows, n)
	case 'S': // SU
		s.scrollUp(n)
	case 'T': // SD
		s.insertRows(s.top, n)
	case 'r': // DECSTBM
		s.setRegion(n, q.param(1))

	case 'h', 'l': // SM, RM
		s.setModes(q, final == 'h')
	case 'c': // DA1
		s.identify(q, "\x1b[?62;22c") // a VT220 with color
	case 'n': // DSR
		s.reportStatus(q)
	case 't': // XTWINOPS
		s.windowOp(q.param(0))
	}
}

func (s *Screen) extendedCSI(q *sequence, final byte) {
	type id struct{ prefix, intermediate, final byte }
	switch (id{q.prefix, q.intermediate, final}) {
	case id{'?', 0, 'h'}, id{'?', 0, 'l'}: // DECSET, DECRST
		s.setModes(q, final == 'h')
	case id{'?', '$', 'p'}, id{0, '$', 'p'}: // DECRQM
		s.reportMode(q)
	case id{'?', 0, 'J'}, id{'?', 0, 'K'}: // DECSED, DECSEL; no cell is protected
		s.standardCSI(q, final)
	case id{0, '!', 'p'}: // DECSTR
		s.softReset()
	case id{0, ' ', 'q'}: // DECSCUSR
		s.setCursorShape(q.param(0))

	case id{'?', 0, 'n'}: // DECDSR
		s.reportStatus(q)
	case id{'>', 0, 'c'}: // DA2
		s.identify(q, "\x1b[>1;10;0c")
	case id{'>', 0, 'q'}: // XTVERSION
		s.identify(q, "\x1bP>|stepseal"+stringEnd)

	case id{'>', 0, 'm'}: // XTMODKEYS
		s.setModifyKeys(q.param(0), q.param(1))
	case id{'>', 0, 'n'}:
		s.setModifyKeys(q.param(0), 0)
	case id{'>', 0, 'u'}:
		s.buf.pushKitty(q.param(0))
	case id{'<', 0, 'u'}:
		s.buf.popKitty(q.count(0))
	case id{'=', 0, 'u'}:
		s.buf.changeKitty(q.param(0), q.count(1))
	case id{'?', 0, 'u'}:
		s.reportKitty(q)
	}
}
