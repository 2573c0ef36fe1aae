package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan     = regexp.MustCompile("`[^`]*`")
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingLine  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
	// An example begins a line or a code span. It ends at a comment, or where the shell would end it.
	exampleCommand = regexp.MustCompile("(?m)(?:^(?:\\$ )?|`)stepseal ([^`#|&<>\n]+)")
	quotedArgument = regexp.MustCompile(`"[^"]*"?|'[^']*'?`)
)

// readPages returns the text of the README and of each page of the docs, by path.
func readPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, readmePath) {
		content, err := os.ReadFile(path)
		must(t, err)
		pages[path] = string(content)
	}
	return pages
}

const readmePath = "../../README.md"

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) []string {
	var names []string
	for _, heading := range headingLine.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		name := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages := readPages(t)
	for path, page := range pages {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "")
		for _, link := range linkTarget.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(path), link[1])
			} else if hasAnchor && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", filepath.Base(path), link[1])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := readPages(t)
	for path := range pages {
		if path != readmePath && !strings.Contains(pages[readmePath], "(docs/"+filepath.Base(path)) {
			t.Errorf("the README does not link to %s", filepath.Base(path))
		}
	}
}

func TestExamplesInTheDocsUseRealCommandsAndFlags(t *testing.T) {
	root := rootCommand(new(app))
	for path, page := range readPages(t) {
		// Outside a code block, a line that begins with "stepseal" is a sentence.
		code := slices.Concat(fencedBlock.FindAllString(page, -1), codeSpan.FindAllString(fencedBlock.ReplaceAllString(page, ""), -1))
		for _, example := range exampleCommand.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			if word := unknownWord(root, example[1]); word != "" {
				t.Errorf("%s has the example `stepseal %s`, but there is no %s there", filepath.Base(path), example[1], word)
			}
		}
	}
}

// unknownWord returns the first subcommand or long flag in the arguments that does not exist, or "" if they all do.
func unknownWord(root *cobra.Command, arguments string) string {
	arguments, _, _ = strings.Cut(arguments, " -- ")
	cmd, rest, _ := root.Find(strings.Fields(quotedArgument.ReplaceAllString(arguments, "TEXT")))
	if cmd == root {
		return "" // The first word names a harness, and the rest is that harness's own.
	}
	for _, word := range rest {
		name, isFlag := strings.CutPrefix(word, "--")
		if isFlag && name != "help" && cmd.Flag(name) == nil {
			return word
		}
	}
	if cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return rest[0]
	}
	return ""
}
