package plan

import (
	"cmp"
	"slices"
	"strings"
)

// order fills in what each item comes after. A dependency that the file states
// must be kept, so a circle of them is an error. Those that only follow from
// nesting give way.
func (r *reader) order(kept []*item) error {
	place := make(map[*item]int, len(kept))
	for i, it := range kept {
		place[it] = i
	}
	if err := r.stated(kept, place); err != nil {
		return err
	}
	if circle := findCircle(kept); circle != nil {
		var names []string
		for _, i := range append(circle, circle[0]) {
			names = append(names, kept[i].Key)
		}
		return r.broken(kept[circle[0]].Line, "the dependencies go round in a circle: %s", excerptTo(strings.Join(names, " needs "), 200))
	}
	stated := make([]int, len(kept))
	for i, it := range kept {
		stated[i] = len(it.After)
	}
	for i, it := range kept {
		if p, ok := place[it.parent]; ok && p != i {
			it.follow(kept[p].After[:stated[p]], i)
			kept[p].follow([]int{i}, p)
		}
	}
	for circle := findCircle(kept); circle != nil; circle = findCircle(kept) {
		for n, i := range circle {
			it := kept[i]
			next := circle[(n+1)%len(circle)]
			if at := slices.Index(it.After, next); at >= stated[i] {
				it.After = slices.Delete(it.After, at, at+1)
				r.skip(it.Line, "%s: coming after %s, as nesting implies, since its dependencies say otherwise", it.name(), kept[next].name())
				break
			}
		}
	}
	return nil
}

func (r *reader) stated(kept []*item, place map[*item]int) error {
	byKey := map[string][]*item{}
	for _, it := range r.items {
		byKey[strings.ToLower(it.Key)] = append(byKey[strings.ToLower(it.Key)], it)
	}
	for _, it := range kept {
		for _, key := range it.needs {
			found := byKey[strings.ToLower(key)]
			switch {
			case len(found) > 1 && key != "":
				return r.broken(it.Line, "it depends on %s, which is the id on both line %d and line %d", key, found[0].Line, found[1].Line)
			case len(found) == 0 || key == "":
				r.skip(it.Line, "%s: its dependency on %s, which is not in the file", it.name(), excerpt(key))
			case found[0].omitted != "":
				r.skip(it.Line, "%s: its dependency on %s, which is not imported", it.name(), key)
			default:
				it.follow([]int{place[found[0]]}, -1)
			}
		}
	}
	return nil
}

// follow puts the item after those places, but for one.
func (it *item) follow(places []int, except int) {
	for _, place := range places {
		if place != except && !slices.Contains(it.After, place) {
			it.After = append(it.After, place)
		}
	}
}

// findCircle returns places of which each comes after the next, and the last
// after the first, or nil.
func findCircle(items []*item) []int {
	const onPath, finished = 1, 2
	state := make([]byte, len(items))
	var path, circle []int
	var visit func(int) bool
	visit = func(i int) bool {
		if state[i] == onPath {
			circle = path[slices.Index(path, i):]
		}
		if state[i] != 0 {
			return circle != nil
		}
		state[i] = onPath
		path = append(path, i)
		if slices.ContainsFunc(items[i].After, visit) {
			return true
		}
		state[i] = finished
		path = path[:len(path)-1]
		return false
	}
	for i := range items {
		if visit(i) {
			break
		}
	}
	return circle
}

// byUrgency sorts items by priority, lowest first, but each after those that it
// needs and after its children.
func byUrgency(items []*item, priority map[*item]float64) []*item {
	queue := slices.Clone(items)
	slices.SortStableFunc(queue, func(a, b *item) int { return cmp.Compare(priority[a], priority[b]) })
	byKey := map[string]*item{}
	children := map[*item][]*item{}
	for _, it := range queue {
		byKey[strings.ToLower(it.Key)] = it
		children[it.parent] = append(children[it.parent], it)
	}
	var sorted []*item
	seen := map[*item]bool{nil: true}
	var place func(*item)
	place = func(it *item) {
		if seen[it] {
			return
		}
		seen[it] = true
		for _, key := range it.needs {
			place(byKey[strings.ToLower(key)])
		}
		for _, child := range children[it] {
			place(child)
		}
		sorted = append(sorted, it)
	}
	for _, it := range queue {
		place(it)
	}
	return sorted
}
