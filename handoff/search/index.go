// Package search finds texts by their words, and ranks them.
//
// It ignores case, accents and the usual English endings. An identifier or a path
// is found whole or by its parts, and a word by its start. Chinese, Japanese, Korean
// and Thai are found by pairs of characters. The package does no I/O, and an index
// keeps no text.
package search

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// Index lists the texts that have each term. Texts are numbered from 0, in the order
// in which they were added. The zero value is empty. It is not safe for concurrent use.
type Index struct {
	lengths     []int32 // how many terms each text has
	totalLength int

	termNumbers map[string]int32
	postings    []postingList // by term number
	// vocabulary holds every term, each after a newline, so that one pass finds
	// all that start with a word. termStarts holds their offsets, by term number.
	vocabulary []byte
	termStarts []int
}

// postingList lists the texts that have one term. For each, it holds the distance
// from the previous one as a varint, and then the term's count as one byte.
type postingList struct {
	encoded  []byte
	lastText int32
}

func (p *postingList) add(text int32) {
	if end := len(p.encoded) - 1; end >= 0 && p.lastText == text {
		if p.encoded[end] < math.MaxUint8 {
			p.encoded[end]++
		}
		return
	}
	p.encoded = binary.AppendUvarint(p.encoded, uint64(text-p.lastText))
	p.encoded = append(p.encoded, 1)
	p.lastText = text
}

func (p *postingList) each(visit func(text, count int)) {
	text := 0
	for rest := p.encoded; len(rest) > 0; {
		distance, size := binary.Uvarint(rest)
		text += int(distance)
		visit(text, int(rest[size]))
		rest = rest[size+1:]
	}
}

// Len returns the number of texts.
func (x *Index) Len() int { return len(x.lengths) }

// Add adds a text.
func (x *Index) Add(text string) {
	number := int32(x.Len())
	length := 0
	eachTerm(text, func(term []byte, _ span) {
		termNumber := x.numberOf(term)
		x.postings[termNumber].add(number)
		length++
	})
	x.lengths = append(x.lengths, int32(length))
	x.totalLength += length
}

// numberOf returns a term's number, and gives a new term the next one.
func (x *Index) numberOf(term []byte) int32 {
	if number, ok := x.termNumbers[string(term)]; ok {
		return number
	}
	if x.termNumbers == nil {
		x.termNumbers = map[string]int32{}
	}
	number := int32(len(x.postings))
	x.termNumbers[string(term)] = number
	x.postings = append(x.postings, postingList{})
	x.termStarts = append(x.termStarts, len(x.vocabulary))
	x.vocabulary = append(x.vocabulary, '\n')
	x.vocabulary = append(x.vocabulary, term...)
	return number
}

// eachWithTerm passes visit each text that has a term, and how often it has it.
func (x *Index) eachWithTerm(term string, visit func(text, count int)) {
	if number, ok := x.termNumbers[term]; ok {
		x.postings[number].each(visit)
	}
}

// eachWithFragment is like eachWithTerm for all terms that contain a fragment, so
// it may pass a text more than once. A newline in the fragment matches a term's start.
func (x *Index) eachWithFragment(fragment string, visit func(text, count int)) {
	needle := []byte(fragment)
	for from := 0; ; {
		at := bytes.Index(x.vocabulary[from:], needle)
		if at < 0 {
			return
		}
		next, _ := slices.BinarySearch(x.termStarts, from+at+1)
		x.postings[next-1].each(visit)
		if next == len(x.termStarts) {
			return
		}
		from = x.termStarts[next]
	}
}
