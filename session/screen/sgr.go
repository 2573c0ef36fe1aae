package screen

// toggles lists the SGR parameters that set an attribute.
var toggles = [...]struct {
	attr  attrs
	param int
}{{bold, 1}, {dim, 2}, {italic, 3}, {blink, 5}, {reverse, 7}, {conceal, 8}, {strike, 9}, {overline, 53}}

// apply changes the style as an SGR sequence says.
func (st *style) apply(q *sequence) {
	if q.n == 0 {
		*st = style{}
	}
	for i := 0; i < q.n; {
		param := int(q.params[i])
		end := i + 1
		for q.colons>>end&1 != 0 {
			end++
		}
		switch {
		case param == 38:
			end = st.fg.parse(q, i+1, end)
		case param == 48:
			end = st.bg.parse(q, i+1, end)
		case param == 58:
			end = st.underline.parse(q, i+1, end)
		case param == 4 && end > i+1:
			st.setUnderline(q.param(i + 1))
		default:
			st.applyParam(param)
		}
		i = end
	}
}

func (st *style) applyParam(param int) {
	switch param {
	case 0:
		*st = style{}
	case 4:
		st.setUnderline(1)
	case 21:
		st.setUnderline(2)
	case 6:
		st.attrs |= blink
	case 22:
		st.attrs &^= bold | dim
	case 23:
		st.attrs &^= italic
	case 24:
		st.attrs &^= underlines
	case 25:
		st.attrs &^= blink
	case 27:
		st.attrs &^= reverse
	case 28:
		st.attrs &^= conceal
	case 29:
		st.attrs &^= strike
	case 55:
		st.attrs &^= overline
	case 30, 31, 32, 33, 34, 35, 36, 37:
		st.fg = named | color(param-30)
	case 90, 91, 92, 93, 94, 95, 96, 97:
		st.fg = named | color(param-90+8)
	case 40, 41, 42, 43, 44, 45, 46, 47:
		st.bg = named | color(param-40)
	case 100, 101, 102, 103, 104, 105, 106, 107:
		st.bg = named | color(param-100+8)
	case 39:
		st.fg = 0
	case 49:
		st.bg = 0
	case 59:
		st.underline = 0
	default:
		for _, t := range &toggles {
			if t.param == param {
				st.attrs |= t.attr
				return
			}
		}
	}
}

func (st *style) setUnderline(kind int) {
	const dashed = 5
	if kind <= dashed {
		st.attrs = st.attrs&^underlines | attrs(kind)<<underlineShift
	}
}

// parse reads the color that starts at parameter i, and returns the index of
// the parameter after it. If colons join the color's parts they stop at end;
// otherwise end is i. A malformed color changes nothing.
func (c *color) parse(q *sequence, i, end int) int {
	const byRGB, byIndex = 2, 5
	kind := indexed
	parts := 1
	switch q.param(i) {
	case byRGB:
		kind = rgb
		parts = 3
	case byIndex:
	default:
		return max(end, i+1)
	}
	first := i + 1
	switch {
	case end == i:
		end = first + parts
	case kind == rgb && end > first+parts:
		first++ // past the color space
	}
	if first+parts > min(end, q.n) {
		return end
	}
	var value color
	for _, part := range q.params[first : first+parts] {
		if part > 0xff {
			return end
		}
		value = value<<8 | color(part)
	}
	*c = kind | value
	return end
}
