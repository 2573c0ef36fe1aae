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

// answerTimeout is how long a remote has to list its refs.
const answerTimeout = 30 * time.Second

// unprompted keeps git, ssh and credential managers from asking anything: the
// host has no terminal, so a question would wait for ever.
var unprompted = []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// Remote is a git remote, used as a store of refs under refs/stepseal/.
type Remote struct {
	// Name is safe to show and store: a URL has lost its credentials.
	Name string

	w      *Worktree
	target string
	git    git
	refs   map[string]string // all that it had when it was last asked
}

// Remote reads the refs of a remote, given by name, URL or path. With none it
// takes the branch's, else origin, else the only one. env is the user's, which
// may name an ssh agent or a proxy.
func (w *Worktree) Remote(ctx context.Context, target string, environ []string) (*Remote, error) {
	if target == "" {
		var err error
		target, err = w.defaultRemote(ctx)
		if err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(target, "-") {
		return nil, fault.New(fault.Usage, "%q is not a remote", target).Try("`git remote` lists them")
	}
	r := &Remote{Name: redact.Line(target), w: w, target: target, git: w.git().with(slices.Concat(env.Clean(environ), variables, unprompted)...)}
	if scheme, rest, ok := strings.Cut(r.Name, "://"); ok {
		r.Name = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return r, r.list(ctx)
}

func (w *Worktree) defaultRemote(ctx context.Context) (string, error) {
	names, err := w.git().lines(ctx, "remote")
	if err != nil {
		return "", err
	}
	branch, _ := w.branch(ctx)                                            // A detached HEAD has no remote,
	tracked, _ := w.git().line(ctx, "config", "branch."+branch+".remote") // nor has a local branch.
	for _, name := range []string{tracked, "origin"} {
		if slices.Contains(names, name) {
			return name, nil
		}
	}
	switch len(names) {
	case 0:
		return "", fault.New(fault.Usage, "this repository has no remote").Try("give a URL or a path, or run `git remote add origin URL`")
	case 1:
		return names[0], nil
	}
	return "", fault.New(fault.Usage, "this repository has several remotes, and none is origin").Try("name one of %s", strings.Join(names, ", "))
}

func (r *Remote) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("no answer in %s", answerTimeout))
	defer cancel()
	lines, err := r.git.lines(ctx, "ls-remote", "--refs", "--", r.target)
	if err != nil {
		return r.explain("reach", err)
	}
	r.refs = map[string]string{}
	for _, line := range lines {
		if object, ref, ok := strings.Cut(line, "\t"); ok && strings.Trim(object, "0") != "" {
			r.refs[ref] = object
		} else if ok {
			r.refs[ref] = unreadable
		}
	}
	return nil
}

// unreadable stands for the object of a ref that the remote itself cannot read.
const unreadable = "unreadable"

func (r *Remote) explain(verb string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	said := redact.New(r.git.env).String(redact.Line(strings.ReplaceAll(err.Error(), r.target, r.Name)))
	said, _, _ = strings.Cut(said, "; fatal: Could not read from remote") // The rest is the same every time.
	if slices.ContainsFunc([]string{
		"terminal prompts disabled", "Authentication failed", "could not read Username", "could not read Password",
		"Permission denied (", "Host key verification failed",
	}, func(sign string) bool { return strings.Contains(said, sign) }) {
		return fault.New(fault.Failed, "%s wants credentials, and stepseal never prompts for them; nothing was changed (%s)", r.Name, said).
			Try("set up a credential helper or an ssh agent, so that `git ls-remote %s` asks nothing", r.Name)
	}
	return fault.New(fault.Failed, "cannot %s %s; nothing was changed (%s)", verb, r.Name, said).Try("check it with `git ls-remote %s`", r.Name)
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

// Fetch brings the objects of those refs. It writes no ref, not even FETCH_HEAD.
func (r *Remote) Fetch(ctx context.Context, refs ...string) error {
	for _, ref := range refs {
		if err := checkRef(ref); err != nil {
			return err
		}
	}
	err := r.git.input(strings.Join(refs, "\n")+"\n").run(ctx, "fetch", "--quiet", "--stdin", "--refmap=", "--no-tags", "--no-prune",
		"--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", r.target)
	if err != nil {
		return r.explain("fetch "+strings.Join(refs, ", ")+" from", err)
	}
	return nil
}

// ErrMoved is the answer when someone else has changed a remote's ref first.
var ErrMoved = errors.New("the ref has moved")

// Swap sets a ref to commit, if it is still what it was when the remote was
// read. Of any number of racers one succeeds, and the others get [ErrMoved].
// commit must be unique to this call: git lets anyone push what is already there.
func (r *Remote) Swap(ctx context.Context, ref, commit string) error {
	if err := errors.Join(checkRef(ref), checkObjects(commit)); err != nil {
		return err
	}
	expected := r.refs[ref]
	// A "+" before the commit would defeat the lease.
	failure := r.git.run(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+expected,
		"--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", r.target, commit+":"+ref)
	if failure == nil {
		r.refs[ref] = commit
		return nil
	}
	// What git says of a lost race varies, so the ref itself is asked.
	for wait := 50 * time.Millisecond; r.list(ctx) == nil; wait *= 2 {
		switch now := r.refs[ref]; {
		case now == commit: // Only the answer was lost.
			return nil
		case now != expected:
			return ErrMoved
		case wait > time.Second || !strings.Contains(failure.Error(), ".lock"):
			return r.explain("push to", failure)
		}
		time.Sleep(wait) // The winner still holds the ref's lock.
	}
	return r.explain("push to", failure)
}

// Unpushed lists the user's own commits that pushing commit would upload, the
// newest first, each as its short id and subject. It may name one that the
// remote has, if this repository has not fetched what follows it there.
func (r *Remote) Unpushed(ctx context.Context, commit string) ([]string, error) {
	lines, err := r.lacking(ctx, []string{commit}, "--no-commit-header", "--format=%ce %h %s")
	var commits []string
	for _, line := range lines {
		committer, about, _ := strings.Cut(line, " ")
		if _, subject, _ := strings.Cut(about, " "); committer != "stepseal@localhost" || !strings.HasPrefix(subject, "stepseal: ") {
			commits = append(commits, about)
		}
	}
	return commits, err
}

// Loose maps to its path each content that pushing those commits and trees would
// upload, and that is in none of the commits which [Remote.Unpushed] listed.
func (r *Remote) Loose(ctx context.Context, objects, unpushed []string) (map[string]string, error) {
	revisions := slices.Clone(objects)
	for _, about := range unpushed {
		commit, _, _ := strings.Cut(about, " ")
		revisions = append(revisions, "^"+commit)
	}
	lines, err := r.lacking(ctx, revisions, "--objects", "--filter=object:type=blob")
	paths := map[string]string{}
	for _, line := range lines {
		if blob, path, _ := strings.Cut(line, " "); path != "" {
			paths[blob] = path
		}
	}
	return paths, err
}

// lacking runs rev-list on what of those revisions the remote is not known to have.
func (r *Remote) lacking(ctx context.Context, revisions []string, options ...string) ([]string, error) {
	for _, object := range r.refs {
		if object != unreadable {
			revisions = append(revisions, "^"+object)
		}
	}
	return r.w.git().input(strings.Join(revisions, "\n")+"\n").lines(ctx, slices.Concat([]string{"rev-list", "--ignore-missing", "--stdin"},
		options, []string{"--not", "--remotes=" + cmp.Or(r.configured(), "/"), "--"})...)
}

// configured is the remote's name, if it has one and so may have tracking refs.
func (r *Remote) configured() string {
	if strings.ContainsAny(r.target, ":*?[") {
		return ""
	}
	return r.target
}
