package trial

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testedit"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// These keep out the commits that are too large for one message to describe.
const (
	maxCommitFiles = 30
	maxCodeLines   = 500
)

// maxNewNames bounds the names that an objective lists.
const maxNewNames = 12

// pastChange is a commit that changed both code and tests, so that it can become a task.
type pastChange struct {
	workspace.LoggedCommit
	repo         *workspace.Worktree
	old, new     map[string]string // the changed files' text on each side of the commit
	code         []string
	tests        []string // the test files that it added or changed
	removedTests []string
}

// readChange sorts a commit's files into code and tests. It returns nil if the commit would not make a task.
func readChange(ctx context.Context, repo *workspace.Worktree, commit workspace.LoggedCommit) (*pastChange, error) {
	isCode := func(path string) bool { return !shell.IsTest(path) }
	hasBoth := slices.ContainsFunc(commit.Paths, shell.IsTest) && slices.ContainsFunc(commit.Paths, isCode)
	if !hasBoth || len(commit.Paths) > maxCommitFiles || commit.Message == "" {
		return nil, nil
	}
	c := &pastChange{LoggedCommit: commit, repo: repo}
	work, err := c.split(ctx)
	if err != nil {
		return nil, err
	}
	c.code = work.CodePaths()
	for _, path := range work.NewTests().Paths {
		if _, isKept := c.new[path]; isKept {
			c.tests = append(c.tests, path)
		} else {
			c.removedTests = append(c.removedTests, path)
		}
	}

	changes, err := repo.Diff(ctx, c.Parent, c.ID)
	if err != nil {
		return nil, err
	}
	codeLines := 0
	for _, change := range changes {
		if slices.Contains(c.code, change.Path) {
			codeLines += change.Added + change.Removed
		}
	}
	if len(c.tests) == 0 || !work.ChangesBehaviour() || codeLines > maxCodeLines {
		return nil, nil
	}
	return c, nil
}

// hasOnlyInlineTests reports whether a commit changed Rust code together with the tests inside
// that code's files, and no test file. Held-out tests are whole files, so it cannot become a task.
func hasOnlyInlineTests(ctx context.Context, repo *workspace.Worktree, commit workspace.LoggedCommit) (bool, error) {
	isRust := func(path string) bool { return strings.HasSuffix(path, ".rs") }
	if !slices.ContainsFunc(commit.Paths, isRust) || slices.ContainsFunc(commit.Paths, shell.IsTest) || len(commit.Paths) > maxCommitFiles {
		return false, nil
	}
	c := &pastChange{LoggedCommit: commit, repo: repo}
	work, err := c.split(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(work.TestPaths(), isRust) && work.ChangesBehaviour(), nil
}

func (c *pastChange) split(ctx context.Context) (work *testedit.Work, err error) {
	c.old, err = workspace.ReadTexts(ctx, c.repo, c.Parent, c.Paths)
	if err != nil {
		return nil, err
	}
	c.new, err = workspace.ReadTexts(ctx, c.repo, c.ID, c.Paths)
	if err != nil {
		return nil, err
	}
	var files []testedit.File
	for _, path := range c.Paths {
		oldText, existed := c.old[path]
		newText, exists := c.new[path]
		files = append(files, testedit.File{Path: path, Old: oldText, New: newText, Added: !existed, Deleted: !exists})
	}

	var searchErr error
	work = testedit.Split(files, testedit.Project{
		IsMeant: func(string) bool { return false },
		FilesWith: func(text string) []string {
			paths, err := workspace.FilesWith(ctx, c.repo, c.Parent, text)
			searchErr = errors.Join(searchErr, err)
			return paths
		},
	})
	return work, searchErr
}

func (c *pastChange) subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return redact.Line(strings.ToValidUTF8(subject, "?"))
}

// name returns a task's name: the commit's short id, and the first words of its subject.
func (c *pastChange) name() string {
	const shortID, maxLength = 8, 40
	name := c.ID[:shortID]
	for _, word := range regexp.MustCompile(`[\pL\pN]+`).FindAllString(strings.ToLower(c.subject()), -1) {
		if len(name)+1+len(word) > maxLength {
			break
		}
		name += "-" + word
	}
	return name
}

// objective returns the commit's message. No agent could guess what the held-out tests
// call the new things, so it adds the names that they share with the new code.
func (c *pastChange) objective(ctx context.Context) (string, error) {
	objective := redact.Plain(strings.ToValidUTF8(c.Message, "?"))
	inTests := c.newWordsIn(c.tests)
	inCode := c.newWordsIn(slices.DeleteFunc(slices.Clone(c.code), func(path string) bool { return !testedit.NamesFile(path) }))
	var names []string
	for _, word := range slices.Sorted(maps.Keys(inCode)) {
		if !inTests[word] || len(names) == maxNewNames {
			continue
		}
		users, err := workspace.FilesWith(ctx, c.repo, c.Parent, word)
		if err != nil {
			return "", err
		}
		if len(users) == 0 {
			names = append(names, word)
		}
	}
	if len(names) > 0 {
		objective += "\n\nThe change brings in these names: " + strings.Join(names, ", ") + "."
	}
	return objective, nil
}

// newWordsIn returns the identifiers that the commit brought into some files, outside comments.
func (c *pastChange) newWordsIn(paths []string) map[string]bool {
	comment := regexp.MustCompile(`(?m)(^|\s)(//|# ).*|(?s:/\*.*?\*/|""".*?""")`)
	identifier := regexp.MustCompile(`\b[A-Za-z_]\w{2,}`)
	words := map[string]bool{}
	for _, path := range paths {
		for _, word := range identifier.FindAllString(comment.ReplaceAllString(c.new[path], " "), -1) {
			if !strings.Contains(c.old[path], word) {
				words[word] = true
			}
		}
	}
	return words
}

// acceptCommand returns the command that judges an agent's result. The held-out tests
// are only copied over that result, so it first removes the tests that the commit removed.
func (c *pastChange) acceptCommand(check string) string {
	if len(c.removedTests) == 0 {
		return check
	}
	var paths []string
	for _, path := range c.removedTests {
		paths = append(paths, shell.Quote(path))
	}
	return "rm -f -- " + strings.Join(paths, " ") + "; " + check
}

// writeTests puts the commit's version of its tests in dir, which must not exist.
func (c *pastChange) writeTests(ctx context.Context, dir string) (err error) {
	checkout := dir + ".checkout"
	defer func() { err = errors.Join(err, workspace.RemoveAll(checkout)) }()
	if err := workspace.CopyStandalone(ctx, c.repo, c.ID, checkout); err != nil {
		return err
	}
	for _, path := range c.tests {
		target := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(checkout, path), target); err != nil {
			return err
		}
	}
	return nil
}
