package plan

import "slices"

// This file has the general helpers for slices.

const half = 0.5

// filter returns a new slice of the values that match.
func filter[T any](values []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !matches(v) })
}

// firstWhere returns the first value that matches, or the zero value.
func firstWhere[T any](values []T, matches func(T) bool) (first T) {
	i := slices.IndexFunc(values, matches)
	if i >= 0 {
		return values[i]
	}
	return first
}

// fraction returns the part of the values that match, from 0 to 1. It is 0 if there are no values.
func fraction[T any](values []T, matches func(T) bool) float64 {
	count := 0
	for _, value := range values {
		if matches(value) {
			count++
		}
	}
	return float64(count) / float64(max(len(values), 1))
}

// mostly reports whether more than half of the passages match.
func mostly(passages []*passage, matches func(*passage) bool) bool {
	return fraction(passages, matches) > half
}

// halfOrMore is like mostly, but exactly half is enough.
func halfOrMore(passages []*passage, matches func(*passage) bool) bool {
	return fraction(passages, matches) >= half
}

// wholly reports whether there are passages, and all of them match.
func wholly(passages []*passage, matches func(*passage) bool) bool {
	return fraction(passages, matches) == 1
}
