package plan

import (
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// Read reads a file, and parses it as [ParseFile] does.
func Read(root, file string, opts Options) (Plan, error) {
	text, err := textfile.Read(file, MaxMiB)
	if err != nil {
		return Plan{}, err
	}
	return ParseFile(root, file, text, opts)
}

// ParseFile parses the text of a file. If the file is under root, the plan names it by its relative
// path, so that the plan has the same source in every clone.
func ParseFile(root, file, text string, opts Options) (Plan, error) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return Plan{}, err
	}
	opts.Name = filepath.Join(dir, filepath.Base(file))
	if relative, ok := strings.CutPrefix(opts.Name, root+"/"); ok {
		opts.Name = relative
	}
	opts.Name = contract.Path(opts.Name).String()
	opts.ReadSibling = func(name string) (string, error) {
		const maxSiblingMiB = 1
		return textfile.Read(filepath.Join(dir, name), maxSiblingMiB)
	}
	return Parse(text, opts)
}
