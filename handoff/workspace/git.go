package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc"
)

const (
	// gitTimeout bounds one call, since a user's clean or smudge filter may hang.
	gitTimeout = 5 * time.Minute
	// gitGrace is the time that a cancelled git has to remove its lock files.
	gitGrace = 2 * time.Second
	// pipeWait bounds the wait for a daemon that a filter left holding git's output.
	pipeWait = 10 * time.Second
)

// settings override the user's config in every call.
var settings = []string{
	"-c", "core.hooksPath=" + os.DevNull, // Plumbing fires hooks too.
	"-c", "core.splitIndex=false", // A split index writes into the git directory.
	"-c", "core.safecrlf=false",
	"-c", "core.fsmonitor=false",
	"-c", "core.ignoreStat=false",
	"-c", "core.quotePath=false",
	"-c", "maintenance.auto=false",
	"-c", "merge.directoryRenames=false", // A pull does not move uncommitted files either.
}

// email tells our commits from everyone else's.
const email = "stepseal@localhost"

// variables override the environment in every call.
var variables = []string{
	"LC_ALL=C", // Some conditions show only in git's messages.
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_DIFF_OPTS=",
	"GIT_LITERAL_PATHSPECS=1", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0",
	"GIT_AUTHOR_NAME=stepseal", "GIT_AUTHOR_EMAIL=" + email,
	"GIT_COMMITTER_NAME=stepseal", "GIT_COMMITTER_EMAIL=" + email,
}

// git is a way of calling the git binary. Its modifiers return copies.
type git struct {
	dir   string
	env   []string
	stdin string
	// source and sink, if set, stand in for stdin and for the output that is returned.
	source   io.Reader
	sink     io.Writer
	inherits []*os.File
}

func (w *Worktree) git() git {
	g := git{dir: w.Root}
	if w.scratch != "" {
		return g.with("GIT_OBJECT_DIRECTORY=" + w.scratch)
	}
	return g
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) index(file string) git { return g.with("GIT_INDEX_FILE=" + file) }

func (g git) input(stdin string) git {
	g.stdin = stdin
	return g
}

// call runs git. It returns the output even when git fails.
func (g git) call(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	if g.source == nil && g.sink == nil { // A pack runs no filter, and takes as long as it is large.
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, gitTimeout, fmt.Errorf("timed out after %s", gitTimeout))
		defer cancel()
	}

	var out, messages strings.Builder
	cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(env.Clean(os.Environ()), variables, g.env)
	cmd.Stdin = g.source
	cmd.Stdout = cmp.Or[io.Writer](g.sink, &out)
	cmd.Stderr = &messages
	cmd.ExtraFiles = g.inherits
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	// In its own session a filter can neither prompt nor outlive a cancellation.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = pipeWait
	cmd.Cancel = func() error {
		proc.Stop(cmd.Process.Pid, gitGrace)
		return nil
	}

	err = cmd.Run()
	switch exit, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	case ran:
		err = &gitError{verb: args[0], exit: exit.ExitCode(), stderr: messages.String()}
	default:
		err = fmt.Errorf("git %s: %w", args[0], err)
	}
	return out.String(), messages.String(), err
}

func (g git) run(ctx context.Context, args ...string) error {
	_, _, err := g.call(ctx, args...)
	return err
}

// line returns the output without its final newline.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, _, err := g.call(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// lines returns the output's newline-terminated records.
func (g git) lines(ctx context.Context, args ...string) ([]string, error) {
	out, _, err := g.call(ctx, args...)
	return split(out, "\n"), err
}

// records returns the output's NUL-terminated records.
func (g git) records(ctx context.Context, args ...string) ([]string, error) {
	out, _, err := g.call(ctx, args...)
	return split(out, "\x00"), err
}

// updateIndex feeds records to update-index, whose last option must be the one
// that reads them. With no records it starts no process.
func (g git) updateIndex(ctx context.Context, records []string, options ...string) error {
	if len(records) == 0 {
		return nil
	}
	return g.input(strings.Join(records, "\x00")+"\x00").run(ctx, append([]string{"update-index", "-z"}, options...)...)
}

func split(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// gitError is a git process that ran and failed.
type gitError struct {
	verb   string
	exit   int
	stderr string
}

func (e *gitError) Error() string {
	reason := strings.Join(split(strings.TrimSpace(e.stderr), "\n"), "; ")
	return fmt.Sprintf("git %s: %s", e.verb, cmp.Or(reason, fmt.Sprintf("exit status %d", e.exit)))
}

// saidNo reports whether git exited with 1, which for a query is an answer.
func saidNo(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.exit == 1
}

// checkObjects refuses object names that git could take for anything else.
func checkObjects(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' || strings.ContainsFunc(name, unicode.IsSpace) {
			return fault.New(fault.Usage, "%q is not a git object name", name)
		}
	}
	return nil
}

// together runs jobs concurrently and returns the error of the first, in the
// order given, that failed.
func together(jobs ...func() error) error {
	errs := make([]error, len(jobs))
	var group sync.WaitGroup
	for i, job := range jobs {
		group.Go(func() { errs[i] = job() })
	}
	group.Wait()
	return cmp.Or(errs...)
}
