package workspace

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/redact"
)

// maxCredentialFileSize is the size above which a file's content is not examined.
const maxCredentialFileSize = 16 << 10

// A file that a snapshot leaves out is covered by no seal and brought back by no restore.
// So the files that are part of a project's work are kept, whatever they hold.
var (
	// workExtensions belong to code, documents and patches.
	workExtensions = strings.Fields(`.adoc .astro .bash .bat .bzl .c .cc .cjs .clj .cmake .cpp .cs .css .cts .dart .diff .el .erl
		.ex .exs .feature .fish .fs .go .golden .gradle .graphql .groovy .h .hpp .hs .html .http .ipynb .java .jl .js .jsx .kt .kts
		.lock .lua .m .md .mdx .mjs .mk .ml .mod .mts .nix .patch .php .pl .proto .ps1 .py .pyi .r .rb .rs .rst .scala .scss .sh
		.snap .sql .sum .svelte .svg .swift .tex .tf .ts .tsx .txtar .vue .zig .zsh`)
	// workWords occur in the paths of tests, examples and build rules.
	workWords = strings.Fields(`test tests testing testdata spec specs e2e fixture fixtures mock mocks snapshots cassettes
		example examples sample samples template templates tmpl dist defaults schema workflows
		makefile dockerfile containerfile justfile procfile gemfile compose package pyproject cargo`)
)

// holdsCredentials reports whether a small untracked file, whose name gives no sign of
// it, is a credential. name is its path in the worktree, and file its path on disk.
func holdsCredentials(name, file string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() > maxCredentialFileSize || isPartOfWork(name) {
		return false
	}
	version := fileVersion{file, info.Size(), info.ModTime().UnixNano()}
	if ordinaryFiles.has(version) {
		return false
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return false // Git reports a file that cannot be read.
	}
	if redact.IsCredentialFile(string(content)) {
		return true
	}
	// A file that is written twice within one tick of its file system's clock keeps its time.
	const settleTime = 2 * time.Second
	if time.Since(info.ModTime()) > settleTime {
		ordinaryFiles.add(version)
	}
	return false
}

// ordinaryFiles spares each snapshot from reading again the files that were no credentials.
var ordinaryFiles fileVersionSet

// fileVersion changes when a file does.
type fileVersion struct {
	path           string
	size, modified int64
}

// fileVersionSet is a bounded set, which is emptied when it is full.
type fileVersionSet struct {
	mu       sync.Mutex // no lock is taken while it is held
	versions map[fileVersion]bool
}

func (s *fileVersionSet) has(version fileVersion) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.versions[version]
}

func (s *fileVersionSet) add(version fileVersion) {
	const maxVersions = 50_000
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions == nil || len(s.versions) >= maxVersions {
		s.versions = map[fileVersion]bool{}
	}
	s.versions[version] = true
}

// isPartOfWork reports whether a path names code, a document, a test's data or a build rule.
func isPartOfWork(name string) bool {
	name = strings.ToLower(name)
	if slices.Contains(workExtensions, path.Ext(name)) {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return strings.ContainsRune("/._-", c) }) {
		if slices.Contains(workWords, word) {
			return true
		}
	}
	return false
}
