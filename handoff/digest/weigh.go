package digest

import (
	"slices"
	"strings"
)

const (
	// maxWholeBytes is the size up to which a prompt is kept or left out whole, because its
	// sentences explain each other.
	maxWholeBytes = 240
	// minLongBytes is the size from which a prompt may end in its conditions.
	minLongBytes = 600
)

// WeighPrompt divides something that a person wrote into pieces, and weighs them.
func WeighPrompt(text string) Pieces { return weighTyped(text, Noise) }

// weighTyped is [WeighPrompt], where the sentences that were typed weigh at least floor.
func weighTyped(text string, floor Weight) Pieces {
	lines := splitLines(text)
	pasted := findPasted(lines)
	if len(text) <= maxWholeBytes && len(lines) == 1 {
		pasted[0] = false
	}

	var pieces Pieces
	inherited := Noise // from the line that introduced the present list or section
	for i, l := range lines {
		if pasted[i] {
			pieces = append(pieces, weighPasted(l, i == 0 || !pasted[i-1])...)
			continue
		}
		isNewParagraph := strings.HasPrefix(l.space, "\n\n") && !isListItem(l.text) && i > 0 && !introduces(lines[i-1].text)
		if isHeading(l.text) || isNewParagraph {
			inherited = Noise
		}
		if introduces(l.text) && !isListItem(l.text) {
			inherited = weightOfList(l.text)
		}
		isAmongPasted := i > 0 && i < len(lines)-1 && pasted[i-1] && pasted[i+1] && !strings.HasPrefix(l.space, "\n\n")
		pieces = append(pieces, l.pieces(func(sentence string) Weight {
			weight := max(weighSentence(sentence), inherited, floor)
			if isAmongPasted && weight < Standing {
				return Detail
			}
			return weight
		})...)
	}

	// A longer prompt stays whole too, if it has no rule to single out and no paste to shed.
	isEven := pieces.Heaviest() < Rule && !slices.Contains(pasted, true)
	if len(pieces) > 1 && (len(text) <= maxWholeBytes || len(text) <= 2*maxWholeBytes && isEven) {
		pieces = Pieces{{Text: pieces.String(), Weight: pieces.Heaviest()}}
	}
	if len(text) >= minLongBytes {
		raiseEnding(pieces)
	}
	rationTyped(pieces)
	return pieces
}

func weighSentence(sentence string) Weight {
	w := readWording(sentence)
	asks := isQuestion(sentence)
	switch {
	case w.isSmallTalk:
		return Noise
	case asks && w.cues.has(standing|rule|choice):
		return Decision
	case asks && !w.cues.has(work):
		return Context
	case w.cues.has(standing), w.opening.has(criteria):
		return Standing
	case w.cues.has(rule), isShouted(sentence):
		return Rule
	case w.cues.has(choice), w.opening.has(assent):
		return Decision
	}
	return Statement
}

// weightOfList returns the weight that a line passes on to the list that it introduces.
func weightOfList(introduction string) Weight {
	const maxHeadingWords = 8
	w := readWording(introduction)
	switch {
	case w.words > maxHeadingWords:
		return Noise
	case w.cues.has(criteria | standing):
		return Standing
	case w.cues.has(rule):
		return Rule
	}
	return Noise
}

// weighPasted weighs a pasted line. The start of a paste says what it is, and people
// often type their own words on that line.
func weighPasted(l line, isFirst bool) Pieces {
	const maxErrorBytes = 200
	lower := strings.ToLower(l.text[:min(len(l.text), maxErrorBytes)])
	isError := strings.Contains(lower, "error") || strings.Contains(lower, "fail") || strings.Contains(lower, "panic")
	pieces := l.pieces(func(sentence string) Weight {
		if l.isFenced || looksPasted(sentence) || !readWording(sentence).opening.has(standing|rule) {
			return Noise
		}
		return Rule
	})
	if isFirst && !l.isFenced {
		pieces[0].Weight = max(pieces[0].Weight, Context)
	} else if isError && !strings.HasPrefix(l.text, "```") {
		pieces[0].Weight = max(pieces[0].Weight, Detail)
	}
	return pieces
}

// raiseEnding treats the list that ends a long prompt as its conditions, or else its last
// sentence as its point. That is where people put them, in any language.
func raiseEnding(pieces Pieces) {
	const maxClosingSentences = 2
	closing := 0
	inList := false
	end := len(pieces)
	for start, p := range slices.Backward(pieces) {
		if !strings.Contains(p.Space, "\n") {
			continue
		}
		isItem := isListItem(p.Text)
		if isItem || inList && introduces(pieces[end-1].Text) {
			for i := start; i < end; i++ {
				pieces[i].raiseTyped(Rule)
			}
		}
		if !isItem {
			closing += end - start
		}
		if !isItem && (inList || closing > maxClosingSentences) {
			break
		}
		inList = inList || isItem
		end = start
	}
	if len(pieces) > 0 {
		pieces[len(pieces)-1].raiseTyped(Decision)
	}
}

// raiseTyped gives a piece at least a weight, unless it was pasted or says nothing.
func (p *Piece) raiseTyped(weight Weight) {
	if p.Weight > Detail {
		p.Weight = max(p.Weight, weight)
	}
}

// rationTyped bounds what one prompt may hold at each weight, and marks its pieces so that
// repetitions can be found.
func rationTyped(pieces Pieces) {
	seen := map[uint64]bool{}
	for i := range slices.Backward(pieces) {
		p := &pieces[i]
		if p.Weight == Noise {
			continue
		}
		// Two rules that differ in a number are two rules.
		p.Repeats = fingerprint(p.Text, p.Weight >= Decision)
		if seen[p.Repeats] {
			p.Weight = Noise
		}
		seen[p.Repeats] = true
	}
	pieces.ration(Standing, 3000)
	pieces.ration(Rule, 1600)
	pieces.ration(Decision, 1200)
	pieces.ration(Statement, 1000)
	pieces.ration(Context, 1000)
	pieces.ration(Detail, 2000)
}

// weighDocument weighs Markdown that an agent wrote, such as a plan or a summary. Its
// outline weighs most: the first paragraph or item under each heading, and what it says
// of rules and of failed approaches. Its code weighs least.
func weighDocument(text string) Pieces {
	const maxCriteriaBytes = 800
	var pieces Pieces
	inCriteria := false
	criteriaBytes := 0
	isFirst := true
	for _, l := range splitLines(text) {
		startsSection := isHeading(l.text) && !l.isFenced
		if startsSection {
			inCriteria = weightOfList(l.text) == Standing
			criteriaBytes = 0
		}
		criteriaBytes += len(l.text)
		inCriteria = inCriteria && criteriaBytes < maxCriteriaBytes
		pieces = append(pieces, l.pieces(func(sentence string) Weight {
			switch cues := readWording(sentence).cues; {
			case l.isFenced && inCriteria:
				return Context
			case l.isFenced, !strings.ContainsFunc(sentence, isLetter):
				return Noise
			case startsSection, isFirst, inCriteria, cues.has(standing | rule | abandoned | finding):
				return Context
			}
			return Detail
		})...)
		isFirst = startsSection || isFirst && introduces(l.text)
	}
	// A heading is no use without the start of what it introduces.
	for i := len(pieces) - 2; i > 0; i-- {
		if introduces(pieces[i].Text) {
			pieces[i].Weight = pieces[i+1].Weight
		}
	}
	pieces.ration(Context, 3000)
	return pieces
}
