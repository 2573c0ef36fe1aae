package screen

// The parser calls the methods in this file. The comment beside a case is the
// sequence's name in xterm's "Control Sequences". Unknown sequences are ignored.

// handleControl carries out a control character.
func (s *Screen) handleControl(b byte) {
	g := &s.grid
	switch b {
	case bel:
		s.outbox.addBell()
	case '\b':
		g.moveToColumn(g.column() - 1)
	case '\t':
		g.cursor.x = g.tabs.next(g.cursor.x, 1, g.cols)
	case '\n', '\v', '\f':
		g.lineFeed()
		if s.modes.newline {
			g.cursor.x = 0
		}
	case '\r':
		g.cursor.x = 0
	case so:
		g.cursor.charset = 1
	case si:
		g.cursor.charset = 0
	}
}

// handleEscape carries out ESC, an optional intermediate byte, and a final byte.
func (s *Screen) handleEscape(intermediate, final byte) {
	switch intermediate {
	case 0:
		s.handleSimpleEscape(final)
	case '(': // SCS for G0
		s.grid.cursor.lineDrawing[0] = final == '0'
	case ')': // SCS for G1
		s.grid.cursor.lineDrawing[1] = final == '0'
	case '#':
		if final == '8' { // DECALN
			s.grid.fillAlignmentPattern()
		}
	}
}

func (s *Screen) handleSimpleEscape(final byte) {
	g := &s.grid
	switch final {
	case '7': // DECSC
		g.saveCursor()
	case '8': // DECRC
		g.restoreCursor()
	case '=', '>': // DECKPAM, DECKPNM
		s.modes.Keypad = final == '='
	case 'D': // IND
		g.lineFeed()
	case 'E': // NEL
		g.lineFeed()
		g.cursor.x = 0
	case 'H': // HTS
		g.tabs[g.column()] = true
	case 'M': // RI
		g.reverseLineFeed()
	case 'c': // RIS
		s.reset()
	}
}

// handleCSI carries out a control sequence.
func (s *Screen) handleCSI(q *sequence, final byte) {
	switch {
	case q.prefix != 0 || q.intermediate != 0:
		s.handleExtendedCSI(q, final)
	case final == 'm': // SGR is by far the most common, so it skips the long switch.
		s.grid.cursor.pen.applySGR(q)
	default:
		s.handleStandardCSI(q, final)
	}
}

func (s *Screen) handleStandardCSI(q *sequence, final byte) {
	g := &s.grid
	n := q.count(0)
	switch final {
	// These move the cursor.
	case 'A': // CUU
		g.moveDown(-n)
	case 'B', 'e': // CUD, VPR
		g.moveDown(n)
	case 'C', 'a': // CUF, HPR
		g.moveToColumn(g.cursor.x + n)
	case 'D': // CUB
		g.moveToColumn(g.column() - n)
	case 'E': // CNL
		g.cursor.x = 0
		g.moveDown(n)
	case 'F': // CPL
		g.cursor.x = 0
		g.moveDown(-n)
	case 'G', '`': // CHA, HPA
		g.moveToColumn(n - 1)
	case 'H', 'f': // CUP, HVP
		g.moveTo(q.count(1)-1, n-1)
	case 'd': // VPA
		g.moveTo(g.cursor.x, n-1)
	case 'I': // CHT
		g.cursor.x = g.tabs.next(g.cursor.x, n, g.cols)
	case 'Z': // CBT
		g.cursor.x = g.tabs.previous(g.column(), n)
	case 'g': // TBC
		g.tabs.remove(q.param(0), g.column())
	case 's': // SCOSC
		g.saveCursor()
	case 'u': // SCORC
		g.restoreCursor()

	// These erase, insert and delete cells.
	case 'J': // ED
		g.eraseInDisplay(q.param(0))
	case 'K': // EL
		g.eraseInLine(q.param(0))
	case 'X': // ECH
		g.cancelPendingWrap()
		g.cursorRow().erase(g.cursor.x, min(g.cursor.x+n, g.cols), g.cursor.pen.bg)
	case '@': // ICH
		g.cancelPendingWrap()
		g.cursorRow().insert(g.cursor.x, n, g.cursor.pen.bg)
	case 'P': // DCH
		g.cancelPendingWrap()
		g.cursorRow().remove(g.cursor.x, n, g.cursor.pen.bg)
	case 'b': // REP
		s.printer.repeatLast(n)

	// These move whole rows.
	case 'L': // IL
		if g.isCursorInRegion() {
			g.insertRows(g.cursor.y, n)
			g.cursor.x = 0
		}
	case 'M': // DL
		if g.isCursorInRegion() {
			g.deleteRows(g.cursor.y, n)
			g.cursor.x = 0
		}
	case 'S': // SU
		g.scrollUp(n)
	case 'T': // SD
		g.insertRows(g.top, n)
	case 'r': // DECSTBM
		g.setRegion(n, q.param(1))

	// These set modes and ask questions.
	case 'h', 'l': // SM, RM
		s.modes.setAll(g, q, final == 'h')
	case 'c': // DA1
		s.responder.reportIdentity(q, primaryAttributes)
	case 'n': // DSR
		s.responder.reportStatus(q)
	case 't': // XTWINOPS
		s.handleWindowOp(q.param(0))
	}
}

// handleExtendedCSI carries out a sequence that has a prefix or an intermediate byte.
func (s *Screen) handleExtendedCSI(q *sequence, final byte) {
	type id struct{ prefix, intermediate, final byte }
	switch (id{q.prefix, q.intermediate, final}) {
	case id{'?', 0, 'h'}, id{'?', 0, 'l'}: // DECSET, DECRST
		s.modes.setAll(&s.grid, q, final == 'h')
	case id{'?', 0, 'J'}, id{'?', 0, 'K'}: // DECSED and DECSEL erase every cell, because none is protected.
		s.handleStandardCSI(q, final)
	case id{0, '!', 'p'}: // DECSTR
		s.softReset()
	case id{0, ' ', 'q'}: // DECSCUSR
		s.modes.setCursorShape(q.param(0))

	// These ask questions.
	case id{'?', '$', 'p'}, id{0, '$', 'p'}: // DECRQM
		s.responder.reportMode(q)
	case id{'?', 0, 'n'}: // DECDSR
		s.responder.reportStatus(q)
	case id{'>', 0, 'c'}: // DA2
		s.responder.reportIdentity(q, secondaryAttributes)
	case id{'>', 0, 'q'}: // XTVERSION
		s.responder.reportIdentity(q, terminalName)

	// These choose how keys are encoded, in xterm's protocol (m, n) or kitty's (u).
	case id{'>', 0, 'm'}: // XTMODKEYS
		s.modes.setModifyKeys(q.param(0), q.param(1))
	case id{'>', 0, 'n'}:
		s.modes.setModifyKeys(q.param(0), 0)
	case id{'>', 0, 'u'}:
		s.grid.active.kitty.push(q.param(0))
	case id{'<', 0, 'u'}:
		s.grid.active.kitty.pop(q.count(0))
	case id{'=', 0, 'u'}:
		s.grid.active.kitty.change(q.param(0), q.count(1))
	case id{'?', 0, 'u'}:
		s.responder.reportKittyFlags(q)
	}
}

// handleWindowOp answers size queries, and saves and restores the title. It never
// reports the title, because a program could then turn its output into input.
func (s *Screen) handleWindowOp(op int) {
	switch op {
	case 14:
		s.responder.reportSizeInPixels()
	case 16:
		s.responder.reportCellSize()
	case 18:
		s.responder.reportSizeInCells()
	case 22:
		s.title.save()
	case 23:
		s.title.restore()
	}
}

// softReset resets some modes, the pen and the scroll region. Unlike reset, it
// keeps the text and the cursor's position.
func (s *Screen) softReset() {
	s.modes.softReset()
	s.grid.cursor = cursor{point: s.grid.cursor.point}
	s.grid.active.savedCursor = cursor{}
	s.grid.resetRegion()
}
