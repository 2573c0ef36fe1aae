package plan

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/stepseal/stepseal/handoff/contract"
)

// pattern compiles on first use, so that commands which import nothing start quickly.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// fold is text as its words alone: in lower case, with one space between.
func fold(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "'", ""), "’", "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.Mc) }), " ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func excerpt(text string) string { return excerptTo(oneLine(text), 60) }

func excerptTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func quoted(names []string) string {
	const most = 12
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, fmt.Sprintf("%q", excerpt(name)))
	}
	if len(names) > most {
		list = append(list, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(list, ", ")
}

// setStatus reads any tool's word for where a step stands. Done is only a claim.
func (r *reader) setStatus(it *item, word string) {
	it.Status = contract.Pending
	switch strings.ReplaceAll(fold(word), " ", "") {
	case "", "pending", "open", "todo", "notstarted", "new", "planned", "backlog", "ready", "deferred", "pinned",
		"fail", "failed", "failing", "false", "no", "0":
	case "inprogress", "active", "doing", "started", "wip", "coding", "hooked":
		it.Status = contract.Active
	case "done", "completed", "complete", "closed", "finished", "pass", "passed", "passes", "passing", "verified", "true", "yes", "1",
		"claimed", "review", "inreview", "verifying", "readytotest", "awaitingconfirm":
		it.Status = contract.Claimed
	case "blocked":
		it.Status = contract.Blocked
	case "cancelled", "canceled", "dropped", "wontfix", "wontdo", "skipped", "tombstone", "deleted", "proposed":
		it.omitted = "its status is " + fold(word)
	default:
		r.skip(it.Line, "%s: its unknown status %q; it is imported as pending", it.name(), excerpt(word))
	}
}

// unfenced blanks a code fence around the whole file, as a chat leaves one.
func unfenced(text string) string {
	body := strings.TrimSpace(text)
	first, rest, _ := strings.Cut(body, "\n")
	inside, closed := strings.CutSuffix(rest, "\n```")
	if !closed || !strings.HasPrefix(first, "```") || strings.Contains("\n"+inside, "\n```") {
		return text
	}
	above, _, _ := strings.Cut(text, first)
	return above + "\n" + inside + "\n"
}

// withoutFrontMatter blanks YAML or TOML front matter, so that lines keep their
// numbers, and returns its title.
func withoutFrontMatter(text string) (rest, title string) {
	found := frontMatter().FindStringSubmatch(text)
	if found == nil || hasBox(found[0]) || labelled(found[1]) {
		return text, ""
	}
	if match := frontTitle().FindStringSubmatch(found[1]); match != nil {
		title = strings.Trim(match[1], `"' `)
	}
	return strings.Repeat("\n", strings.Count(found[0], "\n")) + text[len(found[0]):], title
}

var (
	frontMatter = pattern(`(?s)\A\s*(?:---|\+\+\+)[ \t]*\n(\s*(?:#[^\n]*\n\s*)*[\w"-]+[ \t]*[:=].*?\n)(?:---|\+\+\+|\.\.\.)[ \t]*(?:\n|\z)`)
	frontTitle  = pattern(`(?mi)^title[ \t]*[:=](.*)$`)
)
