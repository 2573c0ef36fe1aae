package screen

// These are parameters of SGR, the sequence that sets the style.
const (
	sgrReset     = 0
	sgrUnderline = 4

	// Each of the three colors has a range of parameters that starts here.
	sgrForeground     = 30
	sgrBackground     = 40
	sgrUnderlineColor = 50

	// These offsets are added to the start of a range.
	extendedOffset = 8  // An indexed or RGB color follows.
	defaultOffset  = 9  // The default color applies.
	brightOffset   = 60 // The bright named colors start here.

	firstBrightColor = 8 // among the 16 named colors
)

// attrParams lists the SGR parameter that sets each attribute.
var attrParams = [...]struct {
	attr  attrs
	param int
}{{bold, 1}, {dim, 2}, {italic, 3}, {blink, 5}, {reverse, 7}, {conceal, 8}, {strike, 9}, {overline, 53}}

// applySGR changes the style as an SGR sequence says.
func (st *style) applySGR(q *sequence) {
	if q.numParams == 0 {
		*st = style{}
	}
	for i := 0; i < q.numParams; {
		param := int(q.params[i])
		end := i + 1
		for q.followsColon(end) {
			end++
		}
		switch {
		case param == sgrForeground+extendedOffset:
			end = st.fg.parse(q, i+1, end)
		case param == sgrBackground+extendedOffset:
			end = st.bg.parse(q, i+1, end)
		case param == sgrUnderlineColor+extendedOffset:
			end = st.underline.parse(q, i+1, end)
		case param == sgrUnderline && end > i+1:
			st.setUnderline(q.param(i + 1))
		default:
			st.applyParam(param)
		}
		i = end
	}
}

// applyParam applies an SGR parameter that takes no arguments.
func (st *style) applyParam(param int) {
	switch param {
	case sgrReset:
		*st = style{}
	case sgrUnderline:
		st.setUnderline(singleUnderline)
	case 21:
		st.setUnderline(doubleUnderline)
	case 6: // fast blinking
		st.attrs |= blink
	case 22:
		st.attrs &^= bold | dim
	case 23:
		st.attrs &^= italic
	case 24:
		st.attrs &^= underlineMask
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
		st.fg = namedColor | color(param-30)
	case 90, 91, 92, 93, 94, 95, 96, 97:
		st.fg = namedColor | color(param-90+firstBrightColor)
	case 40, 41, 42, 43, 44, 45, 46, 47:
		st.bg = namedColor | color(param-40)
	case 100, 101, 102, 103, 104, 105, 106, 107:
		st.bg = namedColor | color(param-100+firstBrightColor)
	case 39:
		st.fg = 0
	case 49:
		st.bg = 0
	case 59:
		st.underline = 0
	default:
		for _, a := range &attrParams {
			if a.param == param {
				st.attrs |= a.attr
				return
			}
		}
	}
}

func (st *style) setUnderline(kind int) {
	if kind <= dashedUnderline {
		st.attrs &^= underlineMask
		st.attrs |= attrs(kind) << underlineShift
	}
}

// parse reads the color that starts at parameter i, and returns the index of the
// parameter after it. If colons join the color's parts, end is the index after the
// last part. If semicolons do, end equals i. A malformed color changes nothing.
func (c *color) parse(q *sequence, i, end int) int {
	const byRGB, byIndex = 2, 5
	var kind color
	var parts int
	switch q.param(i) {
	case byRGB:
		kind = rgbColor
		parts = 3
	case byIndex:
		kind = indexedColor
		parts = 1
	default:
		return max(end, i+1)
	}

	first := i + 1
	switch {
	case end == i:
		end = first + parts
	case kind == rgbColor && end > first+parts:
		first++ // Skip the color space.
	}
	if first+parts > min(end, q.numParams) {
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
