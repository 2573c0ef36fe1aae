package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/watch"
)

// ruleNames are the files in a working tree that change how git sees the others.
var ruleNames = []string{".gitignore", ".gitattributes"}

// watchedTree tells what has changed in a worktree, for as long as git's rules stay the same.
type watchedTree struct {
	w       Worktree
	watcher *watch.Watcher
	leftOut leftOut
	// repositories are the worktree's own, which is last, and its submodules, each before the one that holds it.
	repositories []*watchedRepository
	// opaque are the folders in which only a scan can tell what a change means.
	opaque    map[string]bool
	witnesses []string // files whose existence decides how git treats a folder
	stamp     string
}

// watchedRepository is what decides which folders of one repository matter.
type watchedRepository struct {
	*Worktree
	prefix     string // its folder and a slash, or "" for the worktree itself
	ruleFiles  []string
	stamp      string
	index      indexEntries
	indexStamp string
}

// leftOut are the huge folders and nested repositories that a scan passed over. They are not
// watched. Their witnesses are the files that would appear or vanish if that had to change.
type leftOut struct{ folders, witnesses []string }

func leftOutOf(w *Worktree, snap Snapshot) leftOut {
	var left leftOut
	for _, file := range snap.Skipped {
		if file.IsHugeFolder() || file.Reason == reasonNested {
			left.folders = append(left.folders, file.Path)
			left.witnesses = append(left.witnesses, repositoryWitnesses(w.abs(file.Path))...)
		}
	}
	huge, _ := knownHugeFolders.get(w.Root)
	for _, folder := range huge {
		left.witnesses = append(left.witnesses, w.abs(folder.path+"/.gitignore"))
		for _, sample := range folder.samples {
			left.witnesses = append(left.witnesses, w.abs(sample))
		}
	}
	return left
}

func (l leftOut) equal(other leftOut) bool {
	return slices.Equal(l.folders, other.folders) && slices.Equal(l.witnesses, other.witnesses)
}

// startWatching returns once every later change will be reported.
func startWatching(ctx context.Context, w *Worktree, left leftOut, onChange func()) (*watchedTree, error) {
	t := &watchedTree{w: *w, leftOut: left, opaque: map[string]bool{}, witnesses: slices.Clone(left.witnesses)}
	for _, folder := range left.folders {
		t.opaque[folder] = true
	}
	if err := t.addRepository(ctx, &t.w, ""); err != nil {
		return nil, err
	}

	var err error
	t.watcher, err = watch.Start(w.Root, func(found []string) ([]string, error) {
		for _, name := range found {
			if folder := watch.Parent(name); folder != "" && path.Base(name) == ".git" {
				t.opaque[folder] = true
				t.witnesses = append(t.witnesses, repositoryWitnesses(w.abs(folder))...)
			}
		}
		return t.choose(ctx, found)
	}, onChange)
	if err != nil {
		return nil, err
	}
	// Git takes one of these locks to stage, commit, merge or change the branch.
	t.watcher.Listen(w.GitDir, "HEAD.lock", "index.lock")
	t.stamp = t.takeStamp()
	return t, nil
}

// maxWatchedSubmodules bounds the git processes that starting to watch takes, and the files that each stamp reads.
const maxWatchedSubmodules = 50

// addRepository adds a repository, and its submodules that are checked out.
func (t *watchedTree) addRepository(ctx context.Context, w *Worktree, prefix string) (err error) {
	if len(t.repositories) > maxWatchedSubmodules {
		return fmt.Errorf("more than %d submodules are checked out", maxWatchedSubmodules)
	}
	repo := &watchedRepository{Worktree: w, prefix: prefix, indexStamp: indexStamp(w)}
	repo.ruleFiles, err = findRuleFiles(ctx, w)
	if err != nil {
		return err
	}
	repo.stamp = repo.takeStamp()
	repo.index, err = readIndexEntries(ctx, w.git())
	if err != nil {
		return err
	}
	// Git's config may have come to name another file just before it was stamped.
	if again, _ := findRuleFiles(ctx, w); !slices.Equal(again, repo.ruleFiles) {
		return watch.ErrLost
	}
	t.repositories = slices.Insert(t.repositories, 0, repo)

	for _, entry := range repo.index {
		if !entry.isSubmodule() {
			continue
		}
		folder := prefix + entry.path()
		t.opaque[folder] = true
		if !exists(t.w.abs(folder + "/.git")) {
			continue
		}
		submodule, err := Find(ctx, t.w.abs(folder))
		if err != nil || submodule.Root != t.w.abs(folder) {
			return fmt.Errorf("git cannot open the submodule %s", folder)
		}
		if err := t.addRepository(ctx, submodule, folder+"/"); err != nil {
			return err
		}
	}
	return nil
}

// own returns the worktree's own repository.
func (t *watchedTree) own() *watchedRepository { return t.repositories[len(t.repositories)-1] }

func (r *watchedRepository) takeStamp() string {
	stamp := contentStamp(r.ruleFiles...)
	if r.prefix != "" {
		stamp += indexStamp(r.Worktree) + headStamp(r.Worktree) // A submodule's commit and state are part of a snapshot.
	}
	return stamp
}

func (t *watchedTree) takeStamp() string {
	return identityStamp(t.w.Root) + existenceStamp(t.witnesses...)
}

// isCurrent reports whether the watches are still those that w needs.
func (t *watchedTree) isCurrent(w *Worktree) bool {
	hasChanged := func(repo *watchedRepository) bool { return repo.stamp != repo.takeStamp() }
	return t.w == *w && t.stamp == t.takeStamp() && !slices.ContainsFunc(t.repositories, hasChanged)
}

// choose is the [watch.Chooser]. It picks the folders that have tracked files, or could have untracked ones.
func (t *watchedTree) choose(ctx context.Context, found []string) ([]string, error) {
	var chosen []string
	undecided := map[*watchedRepository][]string{}
	for _, folder := range found {
		holds := func(repo *watchedRepository) bool { return strings.HasPrefix(folder, repo.prefix) }
		repo := t.repositories[slices.IndexFunc(t.repositories, holds)]
		name := strings.TrimPrefix(folder, repo.prefix)
		switch {
		case path.Base(name) == ".git":
		case len(repo.index.under(name)) > 0, slices.ContainsFunc(repo.index.at(name), indexEntry.isSubmodule):
			chosen = append(chosen, folder)
		case !slices.Contains(t.leftOut.folders, folder) && !isInsideAny(folder, t.leftOut.folders):
			undecided[repo] = append(undecided[repo], "./"+name) // Without the "./", a leading colon would mean something.
		}
	}

	for repo, names := range undecided {
		g := repo.git().with("GIT_LITERAL_PATHSPECS=0").inputRecords(names)
		ignored, err := g.records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
		if err != nil && !isNegativeAnswer(err) {
			return nil, err
		}
		for _, name := range names { // Git answers in the order in which it was asked.
			if len(ignored) > 0 && ignored[0] == name {
				ignored = ignored[1:]
			} else {
				chosen = append(chosen, repo.prefix+strings.TrimPrefix(name, "./"))
			}
		}
	}
	return chosen, nil
}

// takeChanges returns the paths that have changed since the last call, on disk or in the index.
// needsScan is set if they are not enough to update a snapshot. After an error, watching must start again.
func (t *watchedTree) takeChanges(ctx context.Context, omit []string) (paths []string, needsScan bool, err error) {
	paths, err = t.watcher.Take()
	if err != nil {
		return nil, false, err
	}
	staged, err := t.takeIndexChanges(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, entry := range staged {
		if entry.isSubmodule() {
			return nil, false, watch.ErrLost
		}
		needsScan = needsScan || !entry.isOrdinary()
		paths = append(paths, entry.path())
	}
	if slices.ContainsFunc(paths, changesRules) {
		return nil, false, watch.ErrLost
	}
	for i := range paths {
		// A file may have been added in a folder that was ignored until now.
		for paths[i] != "" && !t.watcher.IsWatched(watch.Parent(paths[i])) {
			paths[i] = watch.Parent(paths[i])
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)

	// Stepseal's own files change after most reads, and that must not call for another.
	relevant := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		info, err := os.Lstat(t.w.abs(name))
		return slices.Contains(omit, name) && err == nil && !info.IsDir() && !t.watcher.IsWatched(name) && len(staged) == 0
	})
	err = t.watcher.Renew(paths, func(found []string) ([]string, error) {
		if slices.ContainsFunc(found, changesRules) {
			return nil, watch.ErrLost
		}
		return t.choose(ctx, found)
	})
	isOpaque := func(name string) bool { return watch.IsCovered(name, t.opaque) }
	return relevant, needsScan || slices.ContainsFunc(relevant, isOpaque), err
}

// takeIndexChanges returns the entries that the user's index has gained or lost. Git often rewrites it with neither.
func (t *watchedTree) takeIndexChanges(ctx context.Context) (indexEntries, error) {
	repo := t.own()
	stamp := indexStamp(repo.Worktree)
	if stamp == repo.indexStamp {
		return nil, nil
	}
	index, err := readIndexEntries(ctx, repo.git())
	if err != nil {
		return nil, err
	}
	different := repo.index.differences(index)
	repo.index = index
	repo.indexStamp = stamp
	return different, nil
}

func changesRules(name string) bool {
	base := path.Base(name)
	return base == ".git" || slices.Contains(ruleNames, base)
}
