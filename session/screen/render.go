package screen

import (
	"strconv"
	"unicode/utf8"
)

// appendANSI appends the row in the form of pane.Row.Text. It cuts the row
// short at the first cell that would take it over budget bytes.
func (r *row) appendANSI(dst []byte, budget int) []byte {
	limit := len(dst) + budget
	var current style
	for _, c := range r.visible() {
		before := len(dst)
		if c.style != current {
			dst = r.appendChange(dst, current, c.style)
		}
		if c.glyph >= ' ' && c.glyph < utf8.RuneSelf {
			dst = append(dst, byte(c.glyph))
		} else {
			dst = r.appendGlyph(dst, c.glyph)
		}
		if len(dst) > limit {
			dst = dst[:before]
			break
		}
		current = c.style
	}
	return r.appendChange(dst, current, style{})
}

func (r *row) appendChange(dst []byte, from, to style) []byte {
	if from.link != to.link {
		link := ";"
		if to.link != 0 {
			link = r.notes.text(to.link)
		}
		dst = append(append(append(dst, "\x1b]8;"...), link...), stringEnd...)
	}
	from.link = 0
	to.link = 0
	switch {
	case from == to:
		return dst
	case to == style{}:
		return append(dst, "\x1b[m"...)
	}
	dst = appendParams(append(dst, "\x1b["...), from, to)
	dst[len(dst)-1] = 'm'
	return dst
}

// appendParams appends the SGR parameters that lead from one style to another,
// each followed by a semicolon.
func appendParams(dst []byte, from, to style) []byte {
	fromUnderline := from.attrs & underlines
	if from.attrs&^to.attrs != 0 || (fromUnderline != 0 && fromUnderline != to.attrs&underlines) {
		dst = appendParam(dst, 0)
		from = style{}
	}
	added := to.attrs &^ from.attrs
	for _, t := range &toggles {
		if added&t.attr != 0 {
			dst = appendParam(dst, t.param)
		}
	}
	switch kind := added >> underlineShift; kind {
	case 0:
	case 1:
		dst = appendParam(dst, 4)
	default:
		dst = appendParam(append(dst, "4:"...), int(kind))
	}
	if from.fg != to.fg {
		dst = to.fg.appendParams(dst, 30)
	}
	if from.bg != to.bg {
		dst = to.bg.appendParams(dst, 40)
	}
	if from.underline != to.underline {
		dst = to.underline.appendUnderline(dst)
	}
	return dst
}

func appendParam(dst []byte, n int) []byte {
	return append(strconv.AppendInt(dst, int64(n), 10), ';')
}

// appendParams appends c as a foreground (base 30) or a background (base 40).
func (c color) appendParams(dst []byte, base int) []byte {
	switch n := int(c &^ colorKind); c & colorKind {
	case named:
		return appendParam(dst, base+n/8*60+n%8)
	case indexed:
		return appendParam(append(appendParam(dst, base+8), "5;"...), n)
	case rgb:
		dst = append(appendParam(dst, base+8), "2;"...)
		return appendParam(appendParam(appendParam(dst, n>>16), n>>8&0xff), n&0xff)
	}
	return appendParam(dst, base+9)
}

// appendUnderline joins the parts with colons, so that a terminal without
// underline colors skips them instead of taking them for attributes.
func (c color) appendUnderline(dst []byte) []byte {
	switch n := int64(c &^ colorKind); c & colorKind {
	case indexed:
		return appendParam(append(dst, "58:5:"...), int(n))
	case rgb:
		dst = strconv.AppendInt(append(dst, "58:2::"...), n>>16, 10)
		dst = strconv.AppendInt(append(dst, ':'), n>>8&0xff, 10)
		return appendParam(append(dst, ':'), int(n&0xff))
	}
	return appendParam(dst, 59)
}
