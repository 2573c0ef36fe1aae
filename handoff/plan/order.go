package plan

import (
	"cmp"
	"slices"
	"strings"
)

// resolveOrder sets each item's After to the indexes of the items that must come
// first. A dependency that the file states must be kept, so a cycle of those is an
// error. A dependency that only follows from nesting is dropped if it forms a cycle.
func (b *builder) resolveOrder(kept []*item) error {
	indexOf := make(map[*item]int, len(kept))
	for i, it := range kept {
		indexOf[it] = i
	}
	if err := b.addStatedDependencies(kept, indexOf); err != nil {
		return err
	}
	if cycle := findCycle(kept); cycle != nil {
		return b.cycleError(kept, cycle)
	}

	// In each item's After, the stated dependencies come before the implied ones.
	numStated := make([]int, len(kept))
	for i, it := range kept {
		numStated[i] = len(it.After)
	}
	for i, it := range kept {
		parent, hasParent := indexOf[it.parent]
		if !hasParent || parent == i {
			continue
		}
		for _, inherited := range kept[parent].After[:numStated[parent]] {
			if inherited != i {
				it.addAfter(inherited)
			}
		}
		kept[parent].addAfter(i)
	}

	for {
		cycle := findCycle(kept)
		if cycle == nil {
			return nil
		}
		b.breakCycle(kept, cycle, numStated)
	}
}

func (b *builder) addStatedDependencies(kept []*item, indexOf map[*item]int) error {
	byKey := map[string][]*item{}
	for _, it := range b.items {
		key := strings.ToLower(it.Key)
		byKey[key] = append(byKey[key], it)
	}
	for _, it := range kept {
		for _, key := range it.dependsOn {
			found := byKey[strings.ToLower(key)]
			switch {
			case key == "" || len(found) == 0:
				b.skip(it.Line, "%s: its dependency on %s, which is not in the file", it.name(), excerpt(key))
			case len(found) > 1:
				return b.errorAt(it.Line, "it depends on %s, which is the id on both line %d and line %d",
					key, found[0].Line, found[1].Line)
			case found[0].omitReason != "":
				b.skip(it.Line, "%s: its dependency on %s, which is not imported", it.name(), key)
			default:
				it.addAfter(indexOf[found[0]])
			}
		}
	}
	return nil
}

func (it *item) addAfter(index int) {
	if !slices.Contains(it.After, index) {
		it.After = append(it.After, index)
	}
}

func (b *builder) cycleError(kept []*item, cycle []int) error {
	const maxListBytes = 200
	var keys []string
	for _, i := range cycle {
		keys = append(keys, kept[i].Key)
	}
	keys = append(keys, keys[0])
	list := truncate(strings.Join(keys, " needs "), maxListBytes)
	return b.errorAt(kept[cycle[0]].Line, "the dependencies go round in a circle: %s", list)
}

// breakCycle removes the first dependency in the cycle that the file does not state.
// There is always one, because the stated dependencies alone have no cycle.
func (b *builder) breakCycle(kept []*item, cycle, numStated []int) {
	for n, i := range cycle {
		it := kept[i]
		next := cycle[(n+1)%len(cycle)]
		at := slices.Index(it.After, next)
		if at >= numStated[i] {
			it.After = slices.Delete(it.After, at, at+1)
			b.skip(it.Line, "%s: coming after %s, as nesting implies, since its dependencies say otherwise",
				it.name(), kept[next].name())
			return
		}
	}
}

// findCycle returns the indexes of items that form a cycle, or nil. Each of them
// depends on the next, and the last depends on the first.
func findCycle(items []*item) []int {
	const onPath, finished = 1, 2
	state := make([]byte, len(items))
	var path, cycle []int
	var reachesCycle func(int) bool
	reachesCycle = func(i int) bool {
		switch state[i] {
		case onPath:
			cycle = path[slices.Index(path, i):]
			return true
		case finished:
			return false
		}
		state[i] = onPath
		path = append(path, i)
		if slices.ContainsFunc(items[i].After, reachesCycle) {
			return true
		}
		state[i] = finished
		path = path[:len(path)-1]
		return false
	}
	for i := range items {
		if reachesCycle(i) {
			return cycle
		}
	}
	return nil
}

// sortByPriority returns the items with the lowest priority number first, except
// that every item comes after its dependencies and its children.
func sortByPriority(items []*item, priority map[*item]float64) []*item {
	queue := slices.Clone(items)
	slices.SortStableFunc(queue, func(a, b *item) int { return cmp.Compare(priority[a], priority[b]) })
	byKey := map[string]*item{}
	children := map[*item][]*item{}
	for _, it := range queue {
		byKey[strings.ToLower(it.Key)] = it
		children[it.parent] = append(children[it.parent], it)
	}

	var sorted []*item
	seen := map[*item]bool{}
	var visit func(*item)
	visit = func(it *item) {
		if it == nil || seen[it] {
			return
		}
		seen[it] = true
		for _, key := range it.dependsOn {
			visit(byKey[strings.ToLower(key)])
		}
		for _, child := range children[it] {
			visit(child)
		}
		sorted = append(sorted, it)
	}
	for _, it := range queue {
		visit(it)
	}
	return sorted
}
