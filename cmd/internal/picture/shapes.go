package picture

// part is a rectangle within a cell.
type part struct{ x, y, w, h, opacity float64 }

const midX, midY = cellW / 2, cellH / 2

var (
	up, down    = part{midX, 0, 1, midY, 1}, part{midX, midY + 1, 1, cellH - midY - 1, 1}
	left, right = part{0, midY, midX + 1, 1, 1}, part{midX, midY, cellW - midX, 1, 1}
	horizontal  = part{0, midY, cellW, 1, 1}
	vertical    = part{midX, 0, 1, cellH, 1}

	topLeft, topRight       = part{0, 0, midX, midY, 1}, part{midX, 0, cellW - midX, midY, 1}
	bottomLeft, bottomRight = part{0, midY, midX, cellH - midY, 1}, part{midX, midY, cellW - midX, cellH - midY, 1}
)

func shade(opacity float64) []part { return []part{{0, 3, cellW, cellH - 6, opacity}} }

// shapes are the characters that are drawn as rectangles instead of text. Most must touch their neighbours,
// which a font does not guarantee. The other two are missing from most fonts.
var shapes = map[rune][]part{
	'─': {horizontal}, '│': {vertical}, '├': {vertical, right}, '┤': {vertical, left},
	'┌': {down, right}, '┐': {down, left}, '└': {up, right}, '┘': {up, left},
	'╭': {down, right}, '╮': {down, left}, '╰': {up, right}, '╯': {up, left},
	'⎿': {up, right}, '⏸': {{2, 5, 2, 9, 1}, {6, 5, 2, 9, 1}},
	'█': {{0, 0, cellW, cellH, 1}}, '▓': shade(0.8), '░': shade(0.3),
	'▀': {topLeft, topRight}, '▄': {bottomLeft, bottomRight}, '▌': {topLeft, bottomLeft}, '▐': {topRight, bottomRight},
	'▘': {topLeft}, '▝': {topRight}, '▖': {bottomLeft}, '▗': {bottomRight},
	'▛': {topLeft, topRight, bottomLeft}, '▜': {topLeft, topRight, bottomRight},
	'▙': {topLeft, bottomLeft, bottomRight}, '▟': {topRight, bottomLeft, bottomRight},
}

// canStretch reports whether several of the character in a row can be drawn as one wide rectangle.
func canStretch(r rune) bool { return len(shapes[r]) == 1 && shapes[r][0].w == cellW }
