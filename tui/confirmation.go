package tui

// confirmation asks before something that is hard to reverse.
type confirmation struct {
	title string
	text  string
	list  []string // what will change, a line each; already safe to draw
	verb  string   // what yes means
	then  func()
}

func (*confirmation) scope() scope { return inConfirmation }

func (c *confirmation) heading() (string, bool) { return c.title, false }

func (c *confirmation) yes() string { return c.verb }

func (c *confirmation) accept(m *model) {
	m.back()
	c.then()
}

func (c *confirmation) draw(_ *model, w, h int) sheet {
	rows := rowsOf(wrap(c.text, w)...)
	if len(c.list) > 0 {
		rows = append(rows, row{})
		rows = append(rows, window(len(c.list), 0, h-len(rows), func(i int) []row { return rowsOf(c.list[i]) })...)
	}
	return sheet{rows: rows, footer: dotted(hint{key: "y", text: c.verb}.String(), hint{key: "esc", text: "cancel"}.String())}
}
