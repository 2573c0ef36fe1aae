package search

import (
	"slices"
	"strings"
)

// maxQueryWords bounds the work of one search. Later words are ignored.
const maxQueryWords = 48

// Query is a parsed search. A text matches if it has any of the words.
type Query struct{ words []word }

// word is what the user typed between two spaces, such as "tide/store.go". A text
// has the word if it has all of its pieces.
type word struct {
	pieces []piece
	// joined are the terms of neighbouring pieces, such as "store.go". They rank a
	// text that has the name itself above one that only has its pieces.
	joined []wanted
}

// piece is one run of a word. A text has it if it has the whole term, or else all of its parts.
type piece struct {
	whole wanted
	parts []wanted
}

// wanted is a term to look for.
type wanted struct {
	term string
	// fragment is what to look for in longer terms. It is empty if the word is too short for that.
	fragment string
}

func newWanted(word string) wanted {
	const minFragmentBytes = 3
	plain := appendPlain(nil, word)
	w := wanted{term: string(stem(plain))}
	switch {
	case len(w.term) > minFragmentBytes:
		w.fragment = w.term
	case len(plain) >= minFragmentBytes:
		w.fragment = string(plain) // With so short a stem, "tabs" would find "table".
	}
	return w
}

// Parse reads a search. It leaves out the commonest English words, unless there are no others.
func Parse(text string) Query {
	fields := strings.Fields(text)
	if telling := slices.DeleteFunc(slices.Clone(fields), isStopWord); len(telling) > 0 {
		fields = telling
	}
	var q Query
	for _, field := range fields {
		q.words = append(q.words, wordsOf(field)...)
	}
	q.words = q.words[:min(len(q.words), maxQueryWords)]
	return q
}

// IsEmpty reports whether the search has no letter or digit to look for.
func (q Query) IsEmpty() bool { return len(q.words) == 0 }

// wordsOf parses a field that has no spaces. In a script without spaces a field
// may be a whole sentence, so there each pair of characters counts as a word.
func wordsOf(field string) []word {
	var words []word
	var name word
	var previous run
	termAt := func(at span) wanted { return newWanted(field[at.start:at.end]) }

	eachRun(field, func(r run) {
		if r.isUnspaced {
			eachCharacter(field, r.span, func(character, pair span) {
				if pair != character || character == r.span {
					words = append(words, word{pieces: []piece{{whole: termAt(pair)}}})
				}
			})
			return
		}
		p := piece{whole: termAt(r.span)}
		if p.whole.term == "" || len(name.pieces) == maxQueryWords {
			return
		}
		eachPart(field, r.span, func(part span) { p.parts = append(p.parts, termAt(part)) })
		name.pieces = append(name.pieces, p)
		if areJoined(field, previous, r) {
			name.joined = append(name.joined, termAt(span{previous.start, r.end}))
		}
		previous = r
	})

	if len(name.pieces) > 0 {
		words = append(words, name)
	}
	return words
}

// terms returns every term that the search looks for.
func (q Query) terms() []wanted {
	var terms []wanted
	for _, w := range q.words {
		terms = append(terms, w.joined...)
		for _, p := range w.pieces {
			terms = append(terms, p.whole)
			terms = append(terms, p.parts...)
		}
	}
	return terms
}
