package plan

import (
	"cmp"
	"slices"
)

// series is a run of like passages: sibling headings, the items of a list or the rows of a table.
type series []*passage

func (s series) first() *passage { return s[0] }

func (s series) last() *passage { return s[len(s)-1] }

// collectSeries groups the passages for which key returns the same value and true.
func collectSeries[K comparable](passages []*passage, key func(*passage) (K, bool)) []series {
	var all []series
	indexOf := map[K]int{}
	for _, p := range passages {
		k, isMember := key(p)
		if !isMember {
			continue
		}
		if _, isKnown := indexOf[k]; !isKnown {
			indexOf[k] = len(all)
			all = append(all, nil)
		}
		all[indexOf[k]] = append(all[indexOf[k]], p)
	}
	return all
}

// joinSeries appends each series to the latest earlier one that it continues.
func joinSeries(all []series, continues func(earlier, later series) bool) []series {
	const maxLookBack = 20
	var joined []series
next:
	for _, s := range all {
		for i := len(joined) - 1; i >= max(0, len(joined)-maxLookBack); i-- {
			if joined[i].last().end <= s.first().index && continues(joined[i], s) {
				joined[i] = append(joined[i], s...)
				continue next
			}
		}
		joined = append(joined, slices.Clone(s))
	}
	return joined
}

// inOrder merges some passages into the document's order.
func inOrder(passages ...[]*passage) []*passage {
	all := slices.Concat(passages...)
	slices.SortFunc(all, byIndex)
	return slices.Compact(all)
}

// anchorAround returns the anchor that contains p, or nil. The anchors must be in the
// document's order, and none inside another.
func anchorAround(anchors []*passage, p *passage) *passage {
	after, _ := slices.BinarySearchFunc(anchors, p.index+1, func(a *passage, index int) int { return cmp.Compare(a.index, index) })
	if after > 0 && anchors[after-1].contains(p) {
		return anchors[after-1]
	}
	return nil
}

// seriesKey is what the numbered headings of one series have in common.
type seriesKey struct {
	section *passage
	word    string
}

func (p *passage) seriesKey() seriesKey { return seriesKey{p.heading, p.number.word} }
