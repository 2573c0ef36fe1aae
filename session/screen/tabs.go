package screen

const tabWidth = 8

// tabStops says for each column whether a tab stops there. It keeps its length
// when the screen narrows, so the stops come back when the screen widens again.
type tabStops []bool

// extend gives the default stops to columns that the screen has not had before.
func (t *tabStops) extend(cols int) {
	for x := len(*t); x < cols; x++ {
		*t = append(*t, x%tabWidth == 0)
	}
}

// next returns the column of the nth stop after x, or else the last column.
func (t tabStops) next(x, n, cols int) int {
	for n > 0 && x < cols-1 {
		x++
		if t[x] {
			n--
		}
	}
	return x
}

// previous returns the column of the nth stop before x, or else the first column.
func (t tabStops) previous(x, n int) int {
	for n > 0 && x > 0 {
		x--
		if t[x] {
			n--
		}
	}
	return x
}

// remove carries out TBC, which clears the stop in column x or every stop.
func (t tabStops) remove(which, x int) {
	const atCursor, all = 0, 3
	switch which {
	case atCursor:
		t[x] = false
	case all:
		clear(t)
	}
}
