// Package patch reads a unified diff as git writes it, and splits its lines into spans
// that say which words changed and what kind of code they are. It draws nothing.
package patch

import (
	"strconv"
	"strings"
)

// File is the part of a patch that is about one file.
type File struct {
	Path    string
	OldPath string // set for a renamed file
	// Notes say what happened to the file apart from its lines, such as "new file".
	Notes          []string
	Hunks          []Hunk
	Added, Removed int
}

// Hunk is a run of changed lines with their context.
type Hunk struct {
	Heading string // the function or section that git found above it, if any
	Lines   []Line
}

// The signs with which the lines of a hunk begin.
const (
	Context = ' '
	Added   = '+'
	Removed = '-'
	Remark  = '\\' // git's own words, such as "No newline at end of file"
)

// Line is one line of a hunk.
type Line struct {
	Sign byte
	// Number counts in the new file, or in the old one for a removed line. It is zero for a remark.
	Number int
	Text   string
}

// Parse reads the lines of a patch. It does not rely on the counts in a hunk's
// header, because redacting a secret can join lines.
func Parse(lines []string) []File {
	var p parser
	for _, line := range lines {
		p.read(line)
	}
	return p.files
}

type parser struct {
	files            []File
	oldLine, newLine int // the numbers of the next line
}

func (p *parser) read(line string) {
	if names, ok := strings.CutPrefix(line, "diff --git "); ok {
		p.files = append(p.files, File{Path: pathInHeader(names)})
		return
	}
	if len(p.files) == 0 {
		return
	}
	file := &p.files[len(p.files)-1]
	switch {
	case strings.HasPrefix(line, "@@ "):
		p.beginHunk(file, line)
	case len(file.Hunks) > 0:
		p.addLine(file, line)
	default:
		file.readHeader(line)
	}
}

// beginHunk reads a header of the form "@@ -OLD,COUNT +NEW,COUNT @@ HEADING".
func (p *parser) beginHunk(file *File, header string) {
	ranges, heading, _ := strings.Cut(strings.TrimPrefix(header, "@@ -"), " @@")
	oldRange, newRange, _ := strings.Cut(ranges, " +")
	p.oldLine = firstLine(oldRange)
	p.newLine = firstLine(newRange)
	file.Hunks = append(file.Hunks, Hunk{Heading: strings.TrimSpace(heading)})
}

func firstLine(lineRange string) int {
	start, _, _ := strings.Cut(lineRange, ",")
	number, _ := strconv.Atoi(start)
	return number
}

func (p *parser) addLine(file *File, text string) {
	line := Line{Sign: Context, Text: text}
	if text != "" && strings.IndexByte(` +-\`, text[0]) >= 0 {
		line = Line{Sign: text[0], Text: text[1:]}
	}
	switch line.Sign {
	case Added:
		line.Number = p.newLine
		p.newLine++
		file.Added++
	case Removed:
		line.Number = p.oldLine
		p.oldLine++
		file.Removed++
	case Context:
		line.Number = p.newLine
		p.oldLine++
		p.newLine++
	}
	hunk := &file.Hunks[len(file.Hunks)-1]
	hunk.Lines = append(hunk.Lines, line)
}

// readHeader reads one of the lines between a file's first line and its first hunk.
func (f *File) readHeader(line string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		f.OldPath = unquote(name)
		return
	}
	if name, ok := strings.CutPrefix(line, "rename to "); ok {
		f.Path = unquote(name)
		return
	}
	switch {
	case line == "new file mode 100644":
		f.Notes = append(f.Notes, "new file")
	case strings.HasPrefix(line, "deleted file "):
		f.Notes = append(f.Notes, "deleted")
	case strings.HasPrefix(line, "Binary files "):
		f.Notes = append(f.Notes, "binary")
	case strings.HasPrefix(line, "new file "), strings.HasPrefix(line, "old mode "), strings.HasPrefix(line, "new mode "):
		f.Notes = append(f.Notes, line)
	}
}

// pathInHeader returns the name from "a/NAME b/NAME". A name may hold spaces, so the text is split
// in the middle. That is wrong for a renamed file, whose later headers give its names.
func pathInHeader(names string) string {
	return strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
}

// unquote undoes git's quoting of a name with unusual characters, which is a subset of Go's.
func unquote(name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
		return unquoted
	}
	return name
}
