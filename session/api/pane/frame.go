package pane

func (e *encoder) frame(f Frame) {
	c := f.Cursor
	m := f.Modes
	e.size(f.Size)
	e.flags(c.Visible, m.AltScreen, m.CursorKeys, m.Keypad, m.Paste, m.Focus, m.MouseSGR)
	for _, n := range [...]int{c.X, c.Y, c.Shape, m.Mouse, m.KittyFlags, m.ModifyOtherKeys, f.History, f.Offset, f.Match, f.Matches, f.Selected} {
		e.int(n)
	}
	e.flags(f.Copied != nil, f.Copied != nil && f.Copied.Cut)
	if f.Copied != nil {
		e.bytes([]byte(f.Copied.Text))
	}
	e.bytes(f.Signals)
	e.int(len(f.Rows))
	for _, row := range f.Rows {
		e.int(row.Y)
		e.bytes(row.Text)
	}
}

// frame reads a frame whose rows all lie within its size, so that a painter
// can index by them.
func (d *decoder) frame() Frame {
	f := Frame{Size: d.size()}
	if f.Size.Cols > MaxCols || f.Size.Rows > MaxRows {
		d.fail()
	}
	c := &f.Cursor
	m := &f.Modes
	d.flags(&c.Visible, &m.AltScreen, &m.CursorKeys, &m.Keypad, &m.Paste, &m.Focus, &m.MouseSGR)
	for _, n := range [...]*int{&c.X, &c.Y, &c.Shape, &m.Mouse, &m.KittyFlags, &m.ModifyOtherKeys, &f.History, &f.Offset, &f.Match, &f.Matches, &f.Selected} {
		*n = d.int()
	}
	var copied, cut bool
	d.flags(&copied, &cut)
	if copied {
		f.Copied = &Copied{Text: string(d.bytes()), Cut: cut}
	}
	f.Signals = d.bytes()
	for n := d.int(); n > 0 && d.err == nil; n-- {
		row := Row{Y: d.int(), Text: d.bytes()}
		if row.Y >= f.Size.Rows || len(f.Rows) == f.Size.Rows {
			d.fail()
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}
