package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// Some plans mark their parts with tags. They are seldom valid XML, because the text between
// the tags is Markdown and code, so the tags are found by pattern.
var (
	taskOpeningRE = lazy.Regexp(`(?i)^\s*<(?:task|feature)(\s[^>]*)?>`)
	taskClosingRE = lazy.Regexp(`(?i)</(?:task|feature)>`)
	tagLineRE     = lazy.Regexp(`^\s*<(/?)([a-z][\w-]*)(?:\s[^>]*)?>(.*)`)
	openingTagRE  = lazy.Regexp(`(?m)(?:^|>)\s*<([a-z][\w-]*)(?:\s[^>]*)?>`)
	attributeRE   = lazy.Regexp(`([\w-]+)="([^"]*)"`)

	unescapeEntities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'",
		"<![CDATA[", "", "]]>", "").Replace
)

// cutTaskTags returns an item for each <task> or <feature> element, and the text without those elements. In
// that text the other tags have become headings, and every line keeps its number.
func (r markdownReader) cutTaskTags(source string) (rest string, tasks []*item) {
	hasList := strings.Contains(source, "\n</tasks>") // It may hold a plain list.
	if !hasList && (!strings.Contains(source, "</") || !taskClosingRE().MatchString(source)) {
		return source, nil
	}
	lines := strings.Split(source, "\n")
	removeUnclosedFences(lines)
	hasTaskTags := strings.Contains(source, "</task>")
	inFence := false
	headingMarks := "## " // An element under a heading such as "### Task 1" is a part of that section.
	for i := 0; i < len(lines); i++ {
		if opensFence(strings.TrimSpace(lines[i])) {
			inFence = !inFence
		}
		if inFence {
			continue
		}
		if !taskOpeningRE().MatchString(lines[i]) {
			if isStepHeading(lines[i]) {
				headingMarks = leadingRun(lines[i], "#") + "# "
			} else if strings.HasPrefix(lines[i], "</tasks>") {
				headingMarks = "## "
			}
			lines[i] = tagAsMarkdown(lines[i], headingMarks)
			continue
		}
		end := i + 1
		for end < len(lines) && !taskClosingRE().MatchString(lines[end-1]) && !taskOpeningRE().MatchString(lines[end]) {
			end++
		}
		isOnlyContext := hasTaskTags && strings.Contains(strings.ToLower(lines[i]), "<feature") // The tasks build that feature.
		if isOnlyContext {
			lines[i] = tagAsMarkdown(lines[i], headingMarks)
			continue
		}
		tasks = append(tasks, r.readTaskTag(i+1, strings.Join(lines[i:end], "\n")))
		clear(lines[i:end])
		i = end - 1
	}
	if len(tasks) == 0 && !hasList {
		return source, nil
	}
	return strings.Join(lines, "\n"), tasks
}

// removeUnclosedFences removes a code fence that is still open at the end of the element that it began in.
// It would otherwise hide all the tasks after it.
func removeUnclosedFences(lines []string) {
	fence := -1 // the index of the open fence
	isOpen := map[string]bool{}
	for i, line := range lines {
		tag := tagLineRE().FindStringSubmatch(line)
		isOutermostTag := tag != nil && line[0] == '<'
		switch {
		case opensFence(strings.TrimSpace(line)) && fence < 0:
			fence = i
		case opensFence(strings.TrimSpace(line)):
			fence = -1
		case isOutermostTag && fence < 0:
			isOpen[tag[2]] = tag[1] == "" && !strings.Contains(tag[3], "</")
		case isOutermostTag && tag[1] != "" && isOpen[tag[2]]:
			lines[fence] = ""
			fence = -1
		}
	}
}

func isStepHeading(line string) bool {
	number, _ := cutNumbering(line)
	return strings.HasPrefix(line, "#") && number.isUnit()
}

// tagAsMarkdown turns a line that opens an element into a heading or a label, and removes a
// closing tag.
func tagAsMarkdown(line, headingMarks string) string {
	match := tagLineRE().FindStringSubmatch(line)
	if match == nil {
		return unescapeEntities(line)
	}
	if match[2] == "automated" && strings.Contains(line, "</automated>") {
		return "Check: `` " + unescapeEntities(strings.Replace(match[3], "</automated>", "", 1)) + " ``"
	}
	isClosing, name := match[1] != "", match[2]
	text := strings.TrimSpace(strings.Replace(match[3], "</"+name+">", "", 1))
	name = strings.ReplaceAll(name, "_", " ")
	switch {
	case isClosing:
		return ""
	case text != "":
		return "**" + name + ":** " + unescapeEntities(text)
	}
	return headingMarks + name
}

// element is a tag's name and the text inside it.
type element struct{ name, text string }

// childElements lists the outermost elements in text that are closed.
func childElements(text string) []element {
	var found []element
	for {
		at := openingTagRE().FindStringSubmatchIndex(text)
		if at == nil {
			return found
		}
		name := text[at[2]:at[3]]
		text = text[at[1]:]
		if inside, after, isClosed := strings.Cut(text, "</"+name+">"); isClosed {
			found = append(found, element{name, inside})
			text = after
		}
	}
}

// readTaskTag makes an item of a <task> element that begins on the given line.
func (r markdownReader) readTaskTag(line int, text string) *item {
	opening := taskOpeningRE().FindStringSubmatch(text)
	body := taskClosingRE().Split(text[len(opening[0]):], 2)[0]
	fields := map[string]string{}
	for _, attribute := range attributeRE().FindAllStringSubmatch(opening[1], -1) {
		fields[attribute[1]] = attribute[2]
	}
	var criteria, details []string
	children := childElements(body)
	for _, child := range children {
		fields[child.name] = child.text
		entry := child.name + ": " + strings.TrimSpace(unescapeEntities(child.text))
		switch {
		case slices.Contains([]string{"name", "title", "verify"}, child.name):
		case child.name == "done" || roleOfName(child.name) == roleCriteria:
			criteria = append(criteria, entry) // These go first, so that a shortened packet keeps them.
		default:
			details = append(details, entry)
		}
	}
	if len(children) == 0 {
		details = []string{strings.TrimSpace(body)}
	}

	it := newItem(line)
	title := cmp.Or(fields["name"], fields["title"], fields["what-built"], fields["decision"], fields["action"], body)
	title, _, _ = strings.Cut(strings.TrimSpace(unescapeEntities(title)), "\n")
	number, title := cutNumbering(title)
	it.Key = truncate(cmp.Or(fields["id"], number.id), maxName)
	it.Title = cmp.Or(oneLine(title), "Task "+it.Key)
	r.setStatus(it, fields["status"])
	it.tidyTitle(true)

	verify := cmp.Or(fields["verify"], fields["verification"])
	if verify != "" {
		criteria = append(criteria, "verify: "+strings.TrimSpace(unescapeEntities(verify)))
	}
	it.Detail = strings.Join(append(criteria, details...), "\n")
	it.Checks = slices.Concat(r.verifyChecks(it, verify), r.checksInElement(it, "Acceptance criteria", fields["acceptance_criteria"]),
		r.checksInElement(it, "Action", fields["action"]), r.checksInElement(it, "Manual verification", fields["how-to-verify"]),
		r.checksInElement(it, "Done when", fields["done"]))
	return it
}

// verifyChecks returns the commands in a <verify> element. They are what an <automated> element
// inside it holds, or else whatever its text gives as checks.
func (r markdownReader) verifyChecks(it *item, verify string) []string {
	var commands []string
	for _, child := range childElements(verify) {
		text := strings.TrimSpace(unescapeEntities(child.text))
		if child.name != "automated" {
			continue
		}
		isProse := sentenceRE().MatchString(text) || strings.HasPrefix(text, "`") || strings.HasPrefix(text, "MISSING")
		if isProse {
			verify = child.text
		} else if text != "" && r.admitsAutomated(it, text) {
			commands = append(commands, text)
		}
	}
	if len(commands) > 0 {
		return commands
	}
	return r.checksInElement(it, "Verification", verify)
}

// checksInElement reads the text of one of a task's elements as a section with the given heading.
func (r markdownReader) checksInElement(it *item, heading, text string) []string {
	lines := strings.Split(unescapeEntities(text), "\n")
	fenceIndent := "" // Code keeps the indentation that it has beyond that of its fence.
	inFence := false
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		if opensFence(lines[i]) {
			inFence, fenceIndent = !inFence, leadingRun(line, " \t")
		} else if inFence {
			lines[i] = strings.TrimPrefix(line, fenceIndent)
		}
	}
	d := newDocument(parseBlocks([]byte("## "+heading+"\n"+strings.Join(lines, "\n")), &builder{}))
	for _, p := range d.passages {
		p.line = it.Line
	}
	return r.checksIn(it.name(), d.passages)
}

// admitsAutomated reports whether the command in an <automated> element is to be a check. One that
// changes things is so only if it also tests something, and either way it is warned of.
func (r markdownReader) admitsAutomated(it *item, command string) bool {
	if !isValidCheck(command) {
		r.warn("The command %q of the task on line %d is not valid sh, so it is not imported as a check.", excerpt(command), it.Line)
		return false
	}
	if isForWindows(command) {
		r.warn("The check %q of the task on line %d is written for Windows, but checks run in sh.", excerpt(command), it.Line)
	}
	c := readCommand(command)
	isChore := slices.Contains(c.parts, changes)
	if !isChore && !c.alsoChanges {
		return true
	}
	if !isChore || slices.ContainsFunc(c.parts, func(e effect) bool { return e.isTest() || e == searches }) {
		r.warn("The check %q of the task on line %d also changes things.", excerpt(command), it.Line)
		return true
	}
	r.warn("The command %q of the task on line %d changes things, so it is not imported as a check.", excerpt(command), it.Line)
	return false
}
