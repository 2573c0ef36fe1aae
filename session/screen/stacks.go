package screen

import "slices"

// maxStackDepth bounds the stacks of keyboard flags and of titles.
const maxStackDepth = 16

// pushBounded pushes onto a stack that forgets its oldest entry when full.
func pushBounded[T any](stack []T, v T) []T {
	if len(stack) == maxStackDepth {
		stack = slices.Delete(stack, 0, 1)
	}
	return append(stack, v)
}

// kittyStack holds flags of the kitty keyboard protocol. The last entry applies.
type kittyStack []int

func (k kittyStack) flags() int {
	if len(k) == 0 {
		return 0
	}
	return k[len(k)-1]
}

func (k *kittyStack) push(flags int) {
	const knownFlags = 0b11111
	*k = pushBounded(*k, flags&knownFlags)
}

func (k *kittyStack) pop(n int) { *k = (*k)[:max(len(*k)-n, 0)] }

// change adds to, removes from or replaces the flags that apply.
func (k *kittyStack) change(flags, how int) {
	const add, remove = 2, 3
	switch how {
	case add:
		flags |= k.flags()
	case remove:
		flags = k.flags() &^ flags
	}
	k.pop(1)
	k.push(flags)
}

// windowTitle holds the title, and the earlier titles that the program saved.
type windowTitle struct {
	current string
	saved   []string
}

func (t *windowTitle) save() { t.saved = pushBounded(t.saved, t.current) }

func (t *windowTitle) restore() {
	if len(t.saved) == 0 {
		return
	}
	last := len(t.saved) - 1
	t.current = t.saved[last]
	t.saved = t.saved[:last]
}
