package digest

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/record"
)

// Question is what an agent asked before the user answered.
type Question struct {
	// Reply is the entry that asked it. It is zero for a question in a dialog.
	Reply record.ID
	// Setting is what the agent said just before a question that makes no sense alone.
	Setting string
	// Text is the question, with the options that the answer names.
	Text string
}

const (
	// maxAnswerWords is the length up to which a prompt may need its question to be understood.
	maxAnswerWords = 7
	// maxBareWords is the length up to which a prompt is taken for an answer with no other sign.
	maxBareWords = 4
	// maxAskingLines is how far from the end of a reply its question may be, not counting lists.
	maxAskingLines = 3
	// minClearBytes is the length below which a question is as vague as "Shall I?".
	minClearBytes = 45

	maxQuestionBytes = 200
	maxOptionBytes   = 110
	maxOptions       = 6
)

// answer is what the form of a prompt says about whether it answers a question.
type answer struct {
	wording
	labels  []string // of the options that it names
	isShort bool
	agrees  bool // it says yes or no
	isOK    bool // it starts with "OK", which often only begins a sentence
}

func readAnswer(prompt string) answer {
	a := answer{wording: readWording(prompt[:min(len(prompt), maxPieceBytes)])}
	a.labels = namedLabels(prompt, a.wording)
	a.isShort = a.words <= maxAnswerWords && !strings.ContainsAny(prompt, "?？") && !strings.HasPrefix(prompt, "/")
	a.isOK = strings.EqualFold(prompt[:min(len(prompt), len("ok"))], "ok")
	isErrand := a.isSmallTalk && a.cues.has(errand)
	opensByAgreeing := a.opening.has(assent) && !isErrand && (a.isShort || !a.isOK)
	agreesLater := a.cues.has(assent) && a.cues.has(choice) && a.words <= 2*maxAnswerWords && !a.isOK
	a.agrees = opensByAgreeing || agreesLater
	return a
}

// options returns the items of a reply that the answer names. at is the line of the reply's question, or -1.
func (a answer) options(lines []line, at int) []string {
	if at < 0 && a.words > 3*maxAnswerWords {
		return nil
	}
	hasOwnList := at >= 0 && (isListItem(lines[at].text) || at+1 < len(lines) && isListItem(lines[at+1].text))
	if hasOwnList {
		if options := namedOptions(nearbyList(lines, at), a.labels); len(options) > 0 {
			return options
		}
	}
	return namedOptions(lines, a.labels)
}

// questionFor returns the part of a reply that a prompt answers. It is empty if the prompt stands alone.
func questionFor(prompt, reply string) Question {
	a := readAnswer(prompt)
	if !a.isShort && !a.agrees && len(a.labels) == 0 {
		return Question{}
	}

	lines := slices.DeleteFunc(splitLines(reply), func(l line) bool { return l.isFenced || !strings.ContainsFunc(l.text, isLetter) })
	at := askingLine(lines)
	options := a.options(lines, at)
	if at < 0 {
		// An offer need not end in a question mark.
		isBareAnswer := a.agrees && a.isSmallTalk && !a.cues.has(courtesy) && !a.isOK
		if len(options) == 0 && isBareAnswer && len(lines) > 0 {
			return Question{Setting: plain(lines[len(lines)-1].text, maxQuestionBytes)}
		}
		return Question{Text: strings.Join(options, "; ")}
	}

	_, asked := splitAtQuestion(lines[at])
	if len(options) == 0 && (!a.agrees || a.isShort && len(asked) < minClearBytes) {
		options = nearbyOptions(lines, at)
		isRelated := a.words <= maxBareWords || a.cues.has(choice) || sharesWord(prompt, asked+" "+strings.Join(options, " "))
		if !a.agrees && (a.isSmallTalk || !a.isShort || !isRelated) {
			return Question{} // The user went on to something else.
		}
	}
	return questionAt(lines, at, options)
}

// questionAt returns the question in a line, with its options, or else with its setting if it is vague.
func questionAt(lines []line, at int, options []string) Question {
	before, asked := splitAtQuestion(lines[at])
	question := Question{Text: plain(asked, maxQuestionBytes)}
	isTheQuestion := func(option string) bool { return strings.HasPrefix(question.Text, strings.TrimSuffix(option, "…")) }
	switch {
	case slices.ContainsFunc(options, isTheQuestion):
		question.Text = strings.Join(options, "; ")
	case len(options) > 0:
		question.Text += " (" + strings.Join(options, "; ") + ")"
	case len(asked) < minClearBytes:
		if before == "" && at > 0 {
			before = lines[at-1].text
		}
		question.Setting = plain(before, maxQuestionBytes)
	}
	return question
}

// sharesWord reports whether an answer takes up a word of its question. Short words are too common to count.
func sharesWord(answer, question string) bool {
	const minBytes = 5
	words := strings.Fields(string(normalize(question)))
	return slices.ContainsFunc(strings.Fields(string(normalize(answer))), func(word string) bool {
		return len(word) >= minBytes && slices.Contains(words, word)
	})
}

func isLetter(r rune) bool { return unicode.IsLetter(r) }

// plain returns a short line without Markdown's emphasis.
func plain(text string, size int) string {
	if isHeading(text) {
		text = strings.TrimLeft(text, "#")
	}
	return Shorten(strings.TrimLeft(strings.ReplaceAll(text, "**", ""), "-| "), size)
}

// namedLabels returns the numbers and letters by which a prompt picks options or answers
// several questions.
func namedLabels(prompt string, w wording) []string {
	var labels []string
	for text := range strings.Lines(prompt) {
		label := listLabel(strings.TrimSpace(text))
		if label == "" && labels == nil {
			break
		}
		if label != "" {
			labels = append(labels, label)
		}
	}
	if len(labels) > 0 {
		return labels
	}

	// The numbers of a list further down are the user's own.
	opening, _, _ := strings.Cut(prompt[:min(len(prompt), maxPieceBytes)], "\n")
	words := strings.FieldsFunc(opening, func(r rune) bool {
		return isEastAsian(r) || unicode.IsSpace(r) || strings.ContainsRune(",()#:!?=，。、+&", r)
	})
	for i, word := range words {
		word = strings.TrimSuffix(word, ".")
		first, _ := utf8.DecodeRuneInString(word)
		isNamed := i > 0 && strings.EqualFold(words[i-1], "option")
		isNumber := len(word) <= 2 && unicode.IsDigit(first)
		// "a" and "e" are words in many languages, and "A" starts an English sentence.
		isCapital := len(word) == 1 && 'A' <= first && first <= 'H' && (i > 0 || first != 'A' || w.words <= 2 || prompt[1] != ' ')
		isLowerCase := len(word) == 1 && 'a' <= first && first <= 'h' && (isNamed || i == len(words)-1 || 'b' <= first && first <= 'd')
		if (isNumber || isCapital || isLowerCase) && (i <= maxAnswerWords || isNamed) {
			labels = append(labels, strings.ToLower(word))
		}
	}
	return labels
}

// askingLine returns the index of the line with which a reply ends by asking, or -1.
func askingLine(lines []line) int {
	inList := -1
	others := 0
	for i, l := range slices.Backward(lines) {
		_, asked := splitAtQuestion(l)
		switch {
		case isListItem(l.text):
			if asked != "" && inList < 0 && others == 0 {
				inList = i
			}
		case asked != "":
			return i
		default:
			others++
		}
		if others == maxAskingLines {
			break
		}
	}
	return inList
}

// splitAtQuestion returns the questions in a line, and the sentence before them.
func splitAtQuestion(l line) (before, asked string) {
	var questions []string
	for _, p := range l.pieces(func(string) Weight { return Noise }) {
		if isQuestion(p.Text) || strings.Contains(p.Text, "?** ") {
			questions = append(questions, p.Text)
		} else if questions == nil {
			before = p.Text
		}
	}
	return before, strings.Join(questions, " ")
}

// namedOptions returns the items of a reply that have the labels. Where several have the
// same label, an item of the outermost and then the latest list is meant.
func namedOptions(lines []line, labels []string) []string {
	var options []string
	for _, label := range labels[:min(len(labels), maxOptions)] {
		best := ""
		for _, l := range lines {
			if listLabel(l.text) == label && prominence(l.text) >= prominence(best) {
				best = l.text
			}
		}
		if option := plain(best, maxOptionBytes); option != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

// prominence ranks an item by its form. An "Option 2" is more likely to be picked than
// the second of the steps that are listed under another option.
func prominence(item string) int {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(item, "-*#|( "))
	isNamed := unicode.IsLetter(first) && len(item) > 1 && !strings.ContainsAny(strings.Fields(strings.TrimLeft(item, "-*#|( "))[0], ".):")
	if isNamed {
		return 1
	}
	return 0
}

// nearbyList returns the list that a question is in or is followed by, or else the one just before it.
func nearbyList(lines []line, at int) []line {
	start, end := at+1, at+1
	for end < len(lines) && isListItem(lines[end].text) {
		end++
	}
	if !isListItem(lines[at].text) {
		if start < end {
			return lines[start:end]
		}
		start, end = at, at
	}
	for start > 0 && isListItem(lines[start-1].text) {
		start--
	}
	return lines[start:end]
}

// nearbyOptions returns the items of the list at a question. If some have labels, the others are their details.
func nearbyOptions(lines []line, at int) []string {
	list := nearbyList(lines, at)
	labelled := slices.DeleteFunc(slices.Clone(list), func(l line) bool { return listLabel(l.text) == "" })
	if len(labelled) > 0 {
		list = labelled
	}
	var options []string
	for _, l := range list[:min(len(list), maxOptions)] {
		options = append(options, plain(l.text, max(maxQuestionBytes/len(list), maxOptionBytes/2)))
	}
	return options
}
