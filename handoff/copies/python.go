package copies

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/sandbox"
)

// isPythonEnvironment reports whether dir is a virtual or conda environment, whatever its name.
func isPythonEnvironment(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta"))
}

// isEditableRecord reports whether a file is one by which an editable install finds the project's sources.
func isEditableRecord(file string) bool {
	name := filepath.Base(file)
	isInstalled := strings.HasSuffix(filepath.Dir(file), "-packages")
	return isInstalled && (strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") || strings.Contains(name, "_editable_"))
}

// outsideEditables looks for editable installs of the project in the Python environments that
// are outside it, which a copy cannot change. It returns the source folders that they name,
// as paths in the copy, and a doubt if it found any such install.
func (c *Copy) outsideEditables() (sources []string, doubt string) {
	rewriter := c.newPathRewriter()
	for _, record := range c.outsideEditableRecords() {
		content, err := os.ReadFile(record)
		if err != nil {
			continue // Python cannot read it either.
		}
		rewritten := rewriter.rewrite(string(content))
		if rewritten == string(content) {
			continue
		}
		doubt = record + " makes Python import your own tree"
		for line := range strings.Lines(rewritten) {
			if strings.HasPrefix(line, c.Dir) {
				sources = append(sources, strings.TrimSpace(line))
			}
		}
	}
	return sources, doubt
}

// outsideEditableRecords lists the records in each environment that is active or on the PATH.
func (c *Copy) outsideEditableRecords() []string {
	environ := c.options.Env
	prefixes := []string{env.Get(environ, "VIRTUAL_ENV"), env.Get(environ, "CONDA_PREFIX"), filepath.Join(env.Get(environ, "HOME"), ".local")}
	for _, dir := range filepath.SplitList(env.Get(environ, "PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	slices.Sort(prefixes)

	var records []string
	for _, prefix := range slices.Compact(prefixes) {
		if !filepath.IsAbs(prefix) || sandbox.Contains(c.root(), prefix) {
			continue
		}
		installed, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "*-packages", "*")) // A bad pattern finds nothing.
		records = append(records, slices.DeleteFunc(installed, func(file string) bool { return !isEditableRecord(file) })...)
	}
	return records
}
