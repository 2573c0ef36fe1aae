package digest

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// cue is a set of hints about what a sentence does. The [vocabulary] gives them.
type cue uint16

const (
	standing   cue = 1 << iota // it sets a rule for all later work
	rule                       // it demands or forbids something
	choice                     // it picks one way over another
	criteria                   // as a heading, it opens a list of conditions
	work                       // it asks for work
	courtesy                   // it greets, thanks, or says to go on
	assent                     // it says yes or no
	errand                     // it asks for a chore in git
	padding                    // it adds nothing to a courtesy or an errand
	finding                    // it explains why something happens
	abandoned                  // it tells of an approach that failed
	intent                     // it announces what the agent is about to do
	correction                 // it corrects an earlier prompt
	resumption                 // it is a courtesy that asks for more work
	chat                       // it asks after the agent itself
)

// smallTalk holds the cues of words that say nothing about the work itself.
const smallTalk = courtesy | assent | errand | padding

func (c cue) has(anyOf cue) bool { return c&anyOf != 0 }

type phrase struct {
	text []byte
	cue  cue
}

// phraseIndex finds the phrases that may start at a place in a text.
type phraseIndex struct {
	byWord map[string][]phrase // by the first word
	byRune map[rune][]phrase   // by the first letter, for the phrases that match anywhere
}

// phrases is built on first use, so that a hook does not pay for it.
var phrases = sync.OnceValue(func() phraseIndex {
	index := phraseIndex{byWord: map[string][]phrase{}, byRune: map[rune][]phrase{}}
	for c, list := range vocabulary {
		for text := range strings.SplitSeq(list, ",") {
			text = strings.TrimSpace(text)
			if first, _ := utf8.DecodeRuneInString(text); isEastAsian(first) {
				index.byRune[first] = append(index.byRune[first], phrase{[]byte(text), c})
				continue
			}
			word, _, _ := strings.Cut(text, " ")
			index.byWord[word] = append(index.byWord[word], phrase{[]byte(text + " "), c})
		}
	}
	return index
})

func isEastAsian(r rune) bool {
	const firstHangulLetter = 0x1100
	return r >= firstHangulLetter && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// clauseEnds lists the marks that end a clause.
const clauseEnds = ".,;:!?(—\n。，；：！？、"

// normalize returns the words of a text in lower case, each followed by one space. Each
// clause starts with the word "^". A change between East Asian and other letters ends a word.
func normalize(text string) []byte {
	out := append(make([]byte, 0, len(text)+8), "^ "...)
	endWord := func() {
		if out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	wasEastAsian := false
	for _, r := range text {
		switch {
		case r == ' ':
			endWord()
		case r == '\'' || r == '’':
		case 'a' <= r && r <= 'z' && !wasEastAsian:
			out = append(out, byte(r))
		case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if isEastAsian(r) != wasEastAsian {
				wasEastAsian = !wasEastAsian
				endWord()
			}
			out = utf8.AppendRune(out, unicode.ToLower(r))
		default:
			endWord()
			if strings.ContainsRune(clauseEnds, r) && !bytes.HasSuffix(out, []byte("^ ")) {
				out = append(out, "^ "...)
			}
		}
	}
	endWord()
	return out
}

// wording is what the words of a text suggest.
type wording struct {
	cues    cue
	opening cue // the cues of its first word
	// words counts its words. Two East Asian letters count as one.
	words int
	// isSmallTalk says that it holds nothing but courtesies, a yes or a no, or an errand.
	isSmallTalk bool
}

func readWording(text string) wording {
	index := phrases()
	normal := normalize(text)
	result := wording{isSmallTalk: true}
	halfWords := 0
	smallTalkEnd := 0
	for at := 0; at < len(normal); {
		rest := normal[at:]
		first, size := utf8.DecodeRune(rest)
		var candidates []phrase
		length := 1 // in half words
		if isEastAsian(first) {
			candidates = index.byRune[first]
		} else {
			size = bytes.IndexByte(rest, ' ')
			candidates = index.byWord[string(rest[:size])]
			length = 2
		}

		for _, p := range candidates {
			if !bytes.HasPrefix(rest, p.text) {
				continue
			}
			result.cues |= p.cue
			if halfWords == 0 {
				result.opening |= p.cue
			}
			if p.cue.has(smallTalk) {
				smallTalkEnd = max(smallTalkEnd, at+len(p.text))
			}
		}
		if first != '^' {
			halfWords += length
			result.isSmallTalk = result.isSmallTalk && at < smallTalkEnd
		}
		at += size
		if normal[at] == ' ' {
			at++
		}
	}
	result.words = (halfWords + 1) / 2
	return result
}

// fingerprint is the same for texts that have the same words. Unless withNumbers is
// set, texts that differ only in their numbers are the same too.
func fingerprint(text string, withNumbers bool) uint64 {
	normal := normalize(text)
	if !withNumbers {
		normal = slices.DeleteFunc(normal, func(b byte) bool { return '0' <= b && b <= '9' })
	}
	hash := fnv.New64a()
	hash.Write(normal)
	return hash.Sum64()
}
