package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
)

// listTimeout is how long a remote has to list its refs.
const listTimeout = 30 * time.Second

// noPromptEnv keeps git, ssh and credential managers from prompting. The host has no
// terminal, so a prompt would wait forever.
var noPromptEnv = []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// Remote is a git remote, used as a store of refs under refs/stepseal/.
type Remote struct {
	// Name is safe to show and store, because any credentials in a URL are removed.
	Name string

	w      *Worktree
	target string
	git    git
	// refs maps each of the remote's refs to its object, as of the last listing.
	refs map[string]string
}

// OpenRemote lists the refs of a remote, which target gives as a name, a URL or a path. An
// empty target means the default remote. environ is the user's environment, which may
// name an ssh agent or a proxy.
func OpenRemote(ctx context.Context, w *Worktree, target string, environ []string) (*Remote, error) {
	if target == "" {
		var err error
		target, err = DefaultRemote(ctx, w)
		if err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(target, "-") {
		return nil, fault.New(fault.Usage, "%q is not a remote", target).Try("`git remote` lists them")
	}

	g := w.git().with(slices.Concat(env.Clean(environ), envOverrides, noPromptEnv)...)
	r := &Remote{Name: redact.Line(target), w: w, target: target, git: g}
	if scheme, rest, ok := strings.Cut(r.Name, "://"); ok {
		r.Name = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	if err := r.refreshRefs(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// DefaultRemote returns the current branch's remote. If the branch has none, it returns
// origin, or else the repository's only remote.
func DefaultRemote(ctx context.Context, w *Worktree) (string, error) {
	names, err := w.git().lines(ctx, "remote")
	if err != nil {
		return "", err
	}
	// An error here must not fall through to origin, or a push could go to the wrong remote.
	branch, err := currentBranch(ctx, w)
	if err != nil {
		return "", err
	}
	var branchRemote string
	if branch != "" {
		branchRemote, err = readConfig(ctx, w.git(), "branch."+branch+".remote")
		if err != nil {
			return "", err
		}
	}

	for _, name := range []string{branchRemote, "origin"} {
		if slices.Contains(names, name) {
			return name, nil
		}
	}
	switch len(names) {
	case 0:
		return "", fault.New(fault.Usage, "this repository has no remote").
			Try("give a URL or a path, or run `git remote add origin URL`")
	case 1:
		return names[0], nil
	}
	return "", fault.New(fault.Usage, "this repository has several remotes, and none is origin").
		Try("name one of %s", strings.Join(names, ", "))
}

// refreshRefs asks the remote for its refs, and stores them in r.refs.
func (r *Remote) refreshRefs(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, fmt.Errorf("no answer in %s", listTimeout))
	defer cancel()
	lines, err := r.git.lines(ctx, "ls-remote", "--refs", "--", r.target)
	if err != nil {
		return r.explainError("reach", err)
	}
	r.refs = map[string]string{}
	for _, line := range lines {
		object, ref, ok := strings.Cut(line, "\t")
		if !ok {
			continue
		}
		if strings.Trim(object, "0") == "" {
			object = unreadableObject
		}
		r.refs[ref] = object
	}
	return nil
}

// unreadableObject replaces the all-zero id that a remote lists for a ref that it cannot
// read.
const unreadableObject = "unreadable"

// credentialErrors are the messages with which git or ssh report missing credentials.
var credentialErrors = []string{
	"terminal prompts disabled", "Authentication failed", "could not read Username", "could not read Password",
	"Permission denied (", "Host key verification failed",
}

// explainError turns git's error into a message for the user, with secrets removed. verb
// completes the phrase "cannot ... REMOTE".
func (r *Remote) explainError(verb string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	message := redact.Line(strings.ReplaceAll(err.Error(), r.target, r.Name))
	message = redact.New(r.git.env).Redact(message)
	message, _, _ = strings.Cut(message, "; fatal: Could not read from remote") // The rest is the same every time.

	if slices.ContainsFunc(credentialErrors, func(text string) bool { return strings.Contains(message, text) }) {
		return fault.New(fault.Failed,
			"%s wants credentials, and stepseal never prompts for them; nothing was changed (%s)", r.Name, message).
			Try("set up a credential helper or an ssh agent, so that `git ls-remote %s` asks nothing", r.Name)
	}
	return fault.New(fault.Failed, "cannot %s %s; nothing was changed (%s)", verb, r.Name, message).
		Try("check it with `git ls-remote %s`", r.Name)
}

// Refs maps each of the remote's refs that starts with prefix to its object.
func (r *Remote) Refs(prefix string) map[string]string {
	refs := map[string]string{}
	for ref, object := range r.refs {
		if strings.HasPrefix(ref, prefix) {
			refs[ref] = object
		}
	}
	return refs
}

// Fetch downloads the objects that the given refs reach. It writes no ref, not even
// FETCH_HEAD.
func (r *Remote) Fetch(ctx context.Context, refs ...string) error {
	for _, ref := range refs {
		if err := checkRef(ref); err != nil {
			return err
		}
	}
	err := r.git.input(strings.Join(refs, "\n")+"\n").run(ctx, "fetch", "--quiet", "--stdin", "--refmap=",
		"--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", r.target)
	if err != nil {
		return r.explainError("fetch "+strings.Join(refs, ", ")+" from", err)
	}
	return nil
}

// ErrRefMoved means that someone else changed the remote's ref first.
var ErrRefMoved = errors.New("the ref has moved")

// CompareAndSwap sets a ref to commit, but only if the ref has not changed since the remote was
// listed. If several callers race, one succeeds and the others get [ErrRefMoved]. commit
// must be unique to this call, because git reports success for any push of the value
// that the ref already has.
func (r *Remote) CompareAndSwap(ctx context.Context, ref, commit string) error {
	if err := errors.Join(checkRef(ref), checkObjects(commit)); err != nil {
		return err
	}
	expected := r.refs[ref]
	// The refspec has no "+", because that would override the lease.
	failure := r.git.run(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+expected,
		"--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", r.target, commit+":"+ref)
	if failure == nil {
		r.refs[ref] = commit
		return nil
	}

	// Git's message for a lost race varies, so read the ref again to see what happened.
	for wait := 50 * time.Millisecond; r.refreshRefs(ctx) == nil; wait *= 2 {
		current := r.refs[ref]
		switch {
		case current == commit:
			return nil // The push succeeded, and only the reply was lost.
		case current != expected:
			return ErrRefMoved
		case wait > time.Second || !strings.Contains(failure.Error(), ".lock"):
			return r.explainError("push to", failure)
		}
		time.Sleep(wait) // Another push still holds the ref's lock.
	}
	return r.explainError("push to", failure)
}

// UnpushedCommits lists the user's own commits that pushing commit would upload, newest first.
// Each is given as its short id and subject. The list may include a commit that the
// remote already has, if this repository has not fetched the commits that follow it
// there.
func (r *Remote) UnpushedCommits(ctx context.Context, commit string) ([]string, error) {
	lines, err := r.revListUnknown(ctx, []string{commit}, "--no-commit-header", "--format=%ce %h %s")
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, line := range lines {
		committer, summary, _ := strings.Cut(line, " ")
		_, subject, _ := strings.Cut(summary, " ")
		isOurs := committer == committerEmail && strings.HasPrefix(subject, "stepseal: ")
		if !isOurs {
			commits = append(commits, summary)
		}
	}
	return commits, nil
}

// UncommittedBlobs returns the uncommitted file contents that pushing the given commits and trees
// would upload, as a map from blob id to path. unpushed is the result of
// [Remote.UnpushedCommits], and the contents of those commits are left out.
func (r *Remote) UncommittedBlobs(ctx context.Context, objects, unpushed []string) (map[string]string, error) {
	revisions := slices.Clone(objects)
	for _, summary := range unpushed {
		commit, _, _ := strings.Cut(summary, " ")
		revisions = append(revisions, "^"+commit)
	}
	lines, err := r.revListUnknown(ctx, revisions, "--objects", "--filter=object:type=blob")
	if err != nil {
		return nil, err
	}

	paths := map[string]string{}
	for _, line := range lines {
		blob, path, _ := strings.Cut(line, " ")
		if path != "" {
			paths[blob] = path
		}
	}
	return paths, nil
}

// revListUnknown runs rev-list on revisions, leaving out everything that the remote is
// known to have.
func (r *Remote) revListUnknown(ctx context.Context, revisions []string, options ...string) ([]string, error) {
	for _, object := range r.refs {
		if object != unreadableObject {
			revisions = append(revisions, "^"+object)
		}
	}
	// "/" matches no tracking refs, whereas an empty pattern would match all of them.
	trackingRefs := "--remotes=" + cmp.Or(r.configuredName(), "/")
	args := slices.Concat([]string{"rev-list", "--ignore-missing", "--stdin"}, options, []string{"--not", trackingRefs, "--"})
	return r.w.git().inputLines(revisions).lines(ctx, args...)
}

// configuredName returns the target if it could be the name of a configured remote,
// which may have tracking refs. Otherwise it returns "".
func (r *Remote) configuredName() string {
	if strings.ContainsAny(r.target, ":*?[") {
		return ""
	}
	return r.target
}
