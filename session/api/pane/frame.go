package pane

// flagFields lists the frame's booleans in the order in which they are sent.
func (f *Frame) flagFields() []*bool {
	m := &f.Modes
	return []*bool{&f.Cursor.Visible, &m.AltScreen, &m.CursorKeys, &m.Keypad, &m.Paste, &m.Focus, &m.MouseSGR}
}

// intFields lists the frame's plain numbers in the order in which they are sent.
func (f *Frame) intFields() []*int {
	return []*int{
		&f.Cursor.X, &f.Cursor.Y, &f.Cursor.Shape,
		&f.Modes.Mouse, &f.Modes.KittyFlags, &f.Modes.ModifyOtherKeys,
		&f.History, &f.Offset, &f.Match, &f.Matches, &f.Selected,
	}
}

func (e *encoder) frame(f Frame) {
	e.size(f.Size)
	e.flags(f.flagFields()...)
	for _, n := range f.intFields() {
		e.int(*n)
	}

	hasCopy := f.Copied != nil
	isCut := hasCopy && f.Copied.Truncated
	e.flags(&hasCopy, &isCut)
	if hasCopy {
		e.bytes([]byte(f.Copied.Text))
	}

	e.bytes(f.Signals)
	e.int(len(f.Rows))
	for _, row := range f.Rows {
		e.int(row.Y)
		e.bytes(row.Text)
	}
}

// frame reads a frame. It fails unless every row lies within the frame's size, so
// that a painter can safely use Row.Y as an index.
func (d *decoder) frame() Frame {
	f := Frame{Size: d.size()}
	if f.Size.Cols > MaxCols || f.Size.Rows > MaxRows {
		d.fail()
	}
	d.flags(f.flagFields()...)
	for _, n := range f.intFields() {
		*n = d.int()
	}

	var hasCopy, isCut bool
	d.flags(&hasCopy, &isCut)
	if hasCopy {
		f.Copied = &Copied{Text: string(d.bytes()), Truncated: isCut}
	}

	f.Signals = d.bytes()
	numRows := d.int()
	for len(f.Rows) < numRows && d.err == nil {
		row := Row{Y: d.int(), Text: d.bytes()}
		if row.Y >= f.Size.Rows || len(f.Rows) == f.Size.Rows {
			d.fail()
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}
