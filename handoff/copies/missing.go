package copies

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// MissingIn lists the worktree's ignored files and folders that the copy does not have, and
// that text mentions. A program may leave out a file's folder, and its extension too.
func (c *Copy) MissingIn(text string) []string {
	words := map[string]bool{}
	for _, word := range regexp.MustCompile(`[\pL\pN_.@+-]+`).FindAllString(text, -1) {
		words[strings.TrimRight(word, ".")] = true
		for part := range strings.SplitSeq(word, ".") { // Python names a module by its path, with dots.
			words[part] = part != ""
		}
	}

	var mentioned []string
	for _, name := range c.missing {
		base := path.Base(name)
		stem, _, _ := strings.Cut(base, ".")
		// The check may have made its own by now.
		if (words[base] || words[stem]) && !exists(filepath.Join(c.Dir, name)) {
			mentioned = append(mentioned, name)
		}
	}
	return mentioned
}

// CouldBeInTree reports whether a program's path is one that work on the project could add.
func CouldBeInTree(program string) bool {
	return strings.Contains(program, "/") && !filepath.IsAbs(program) && !HasDependencyName(program)
}

// LiteralGlobs returns a glob for each path that matches only that path.
func LiteralGlobs(names []string) []string {
	special := regexp.MustCompile(`[*?\[\]{}\\]`)
	var globs []string
	for _, name := range names {
		globs = append(globs, special.ReplaceAllString(name, `\$0`))
	}
	return globs
}
