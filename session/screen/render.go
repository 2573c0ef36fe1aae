package screen

import (
	"strconv"
	"unicode/utf8"
)

// appendANSI appends the row in the form of pane.Row.Text. It stops before the
// first cell that would make the text longer than maxBytes.
func (r *row) appendANSI(dst []byte, maxBytes int) []byte {
	limit := len(dst) + maxBytes
	var current style
	for _, c := range r.visible() {
		before := len(dst)
		if c.style != current {
			dst = r.appendStyleChange(dst, current, c.style)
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
	return r.appendStyleChange(dst, current, style{})
}

// appendStyleChange appends the sequences that change one style into another:
// OSC 8 for the link, and SGR for the rest.
func (r *row) appendStyleChange(dst []byte, from, to style) []byte {
	if from.link != to.link {
		link := ";" // An empty address closes the link.
		if to.link != 0 {
			link = r.strings.text(to.link)
		}
		dst = append(dst, "\x1b]8;"...)
		dst = append(dst, link...)
		dst = append(dst, stringTerminator...)
	}

	from.link, to.link = 0, 0
	switch {
	case from == to:
		return dst
	case to == style{}:
		return append(dst, "\x1b[m"...)
	}
	dst = append(dst, "\x1b["...)
	dst = appendSGRParams(dst, from, to)
	dst[len(dst)-1] = 'm' // The final byte replaces the last semicolon.
	return dst
}

// appendSGRParams appends the SGR parameters that change one style into another,
// each followed by a semicolon.
func appendSGRParams(dst []byte, from, to style) []byte {
	oldUnderline := from.attrs & underlineMask
	removesAttr := from.attrs&^to.attrs != 0
	changesUnderline := oldUnderline != 0 && oldUnderline != to.attrs&underlineMask
	if removesAttr || changesUnderline {
		dst = appendParam(dst, sgrReset)
		from = style{}
	}

	added := to.attrs &^ from.attrs
	for _, a := range &attrParams {
		if added&a.attr != 0 {
			dst = appendParam(dst, a.param)
		}
	}
	underline := int(added >> underlineShift)
	if underline == singleUnderline {
		dst = appendParam(dst, sgrUnderline)
	} else if underline != 0 {
		dst = appendSubParam(dst, sgrUnderline)
		dst = appendParam(dst, underline)
	}

	if from.fg != to.fg {
		dst = appendColor(dst, to.fg, sgrForeground)
	}
	if from.bg != to.bg {
		dst = appendColor(dst, to.bg, sgrBackground)
	}
	if from.underline != to.underline {
		dst = appendUnderlineColor(dst, to.underline)
	}
	return dst
}

// appendParam appends n and a semicolon.
func appendParam(dst []byte, n int) []byte {
	return append(strconv.AppendInt(dst, int64(n), 10), ';')
}

// appendSubParam appends n and a colon.
func appendSubParam(dst []byte, n int) []byte {
	return append(strconv.AppendInt(dst, int64(n), 10), ':')
}

// appendColor appends the parameters for c. base is sgrForeground or sgrBackground.
func appendColor(dst []byte, c color, base int) []byte {
	switch c.kind() {
	case namedColor:
		if c.value() >= firstBrightColor {
			return appendParam(dst, base+brightOffset+c.value()-firstBrightColor)
		}
		return appendParam(dst, base+c.value())
	case indexedColor:
		dst = appendParam(dst, base+extendedOffset)
		dst = append(dst, "5;"...)
		return appendParam(dst, c.value())
	case rgbColor:
		red, green, blue := c.rgb()
		dst = appendParam(dst, base+extendedOffset)
		dst = append(dst, "2;"...)
		dst = appendParam(dst, red)
		dst = appendParam(dst, green)
		return appendParam(dst, blue)
	}
	return appendParam(dst, base+defaultOffset)
}

// appendUnderlineColor joins the color's parts with colons, so that a terminal
// without underline colors skips them instead of reading them as attributes.
func appendUnderlineColor(dst []byte, c color) []byte {
	switch c.kind() {
	case indexedColor:
		dst = append(dst, "58:5:"...)
		return appendParam(dst, c.value())
	case rgbColor:
		red, green, blue := c.rgb()
		dst = append(dst, "58:2::"...)
		dst = appendSubParam(dst, red)
		dst = appendSubParam(dst, green)
		return appendParam(dst, blue)
	}
	return appendParam(dst, sgrUnderlineColor+defaultOffset)
}
