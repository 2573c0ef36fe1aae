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
	// gitTimeout limits one call, because a user's clean or smudge filter may hang.
	gitTimeout = 5 * time.Minute
	// gitGrace is the time that a cancelled git has to remove its lock files.
	gitGrace = 2 * time.Second
	// pipeWait limits the wait for git's output to close. A filter may have started
	// a daemon that keeps the output open.
	pipeWait = 10 * time.Second
)

// configOverrides override the user's config in every call.
var configOverrides = []string{
	"-c", "core.hooksPath=" + os.DevNull, // Even plumbing commands run hooks.
	"-c", "core.splitIndex=false", // A split index writes into the git directory.
	"-c", "core.safecrlf=false",
	"-c", "core.fsmonitor=false",
	"-c", "core.ignoreStat=false",
	"-c", "core.quotePath=false",
	"-c", "maintenance.auto=false",
	"-c", "merge.directoryRenames=false", // This matches `git pull`, which does not move uncommitted files.
}

// committerEmail is the address on stepseal's commits, which distinguishes them from
// everyone else's.
const committerEmail = "stepseal@localhost"

// envOverrides override the environment in every call.
var envOverrides = []string{
	"LC_ALL=C", // Some conditions can be detected only in git's messages.
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_DIFF_OPTS=",
	"GIT_LITERAL_PATHSPECS=1", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0",
	"GIT_AUTHOR_NAME=stepseal", "GIT_AUTHOR_EMAIL=" + committerEmail,
	"GIT_COMMITTER_NAME=stepseal", "GIT_COMMITTER_EMAIL=" + committerEmail,
}

// git holds the settings for calls of the git binary. Each method that changes a
// setting returns a modified copy.
type git struct {
	dir   string
	env   []string
	stdin string
	// options go before the verb.
	options []string
	// source, if set, is streamed to git's input. sink, if set, receives git's output,
	// which is then not returned.
	source     io.Reader
	sink       io.Writer
	extraFiles []*os.File
	// isUsers makes git run as the user would run it: with their hooks and identity, and with env alone.
	isUsers bool
	// answers, if set, remembers the output of the calls for which [isQuery] is true.
	answers *memo[string]
}

func (w *Worktree) git() git {
	g := git{dir: w.Root, answers: w.answers}
	if w.scratch != "" {
		return g.with("GIT_OBJECT_DIRECTORY=" + w.scratch)
	}
	return g
}

// with adds environment variables.
func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// index makes git use another index file instead of the user's.
func (g git) index(file string) git { return g.with("GIT_INDEX_FILE=" + file) }

func (g git) input(stdin string) git {
	g.stdin = stdin
	return g
}

// inputLines gives git one item on each line of its input.
func (g git) inputLines(items []string) git {
	if len(items) == 0 {
		return g
	}
	return g.input(strings.Join(items, "\n") + "\n")
}

// inputRecords gives git NUL-terminated items as its input.
func (g git) inputRecords(items []string) git {
	if len(items) == 0 {
		return g
	}
	return g.input(strings.Join(items, "\x00") + "\x00")
}

// in makes git treat another folder as the working tree of a repository.
func (g git) in(gitDir, folder string) git {
	g.dir = folder
	return g.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+folder)
}

// call runs git. It returns the output even when git fails.
func (g git) call(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	if g.answers == nil || g.source != nil || g.sink != nil || !isQuery(args) {
		return g.execute(ctx, args...)
	}
	question := fmt.Sprintf("%q %q", args, g.stdin)
	if answer, isKnown := g.answers.get(question); isKnown {
		return answer, "", nil
	}
	stdout, stderr, err = g.execute(ctx, args...)
	if err == nil {
		g.answers.put(question, stdout)
	}
	return stdout, stderr, err
}

// isQuery reports whether a call only reads objects or history.
func isQuery(args []string) bool {
	return slices.Contains([]string{"diff-tree", "ls-tree", "cat-file", "log", "for-each-ref"}, args[0])
}

func (g git) execute(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	// Only packs are streamed. They get no timeout, because they run no filter and
	// a large pack can take any length of time. So can the user's hooks.
	if g.source == nil && g.sink == nil && !g.isUsers {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, gitTimeout, fmt.Errorf("timed out after %s", gitTimeout))
		defer cancel()
	}

	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, "git", slices.Concat(configOverrides, g.options, args)...)
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(env.Clean(os.Environ()), envOverrides, g.env)
	if g.isUsers {
		cmd.Args = slices.Concat([]string{"git"}, g.options, args)
		cmd.Env = g.env
	}
	cmd.Stdin = g.source
	cmd.Stdout = cmp.Or[io.Writer](g.sink, &out)
	cmd.Stderr = &errOut
	cmd.ExtraFiles = g.extraFiles
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	// In a session of its own, a filter cannot prompt on a terminal, and it can be
	// found and stopped when the call is cancelled.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = pipeWait
	cmd.Cancel = func() error {
		proc.Stop(cmd.Process.Pid, gitGrace)
		return nil
	}

	err = cmd.Run()
	if err != nil {
		err = wrapRunError(ctx, args[0], err, errOut.String())
	}
	return out.String(), errOut.String(), err
}

// wrapRunError returns a [gitError] only if git itself failed. A cancellation or a
// failure to start git is an ordinary error.
func wrapRunError(ctx context.Context, verb string, err error, stderr string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("git %s: %w", verb, context.Cause(ctx))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &gitError{verb: verb, exit: exit.ExitCode(), stderr: stderr}
	}
	return fmt.Errorf("git %s: %w", verb, err)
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

// updateIndex sends records to `git update-index`. The last option must be the one that
// reads standard input. With no records, it starts no process.
func (g git) updateIndex(ctx context.Context, records []string, options ...string) error {
	if len(records) == 0 {
		return nil
	}
	args := append([]string{"update-index", "-z"}, options...)
	return g.inputRecords(records).run(ctx, args...)
}

// readConfig returns the value of a git setting, or "" if it is not set.
func readConfig(ctx context.Context, g git, key string) (string, error) {
	value, err := g.line(ctx, "config", key)
	if isNegativeAnswer(err) {
		return "", nil
	}
	return value, err
}

// split splits output into records, each of which ends with terminator.
func split(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// gitError is the error from a git process that started and then failed.
type gitError struct {
	verb   string
	exit   int
	stderr string
}

func (e *gitError) Error() string {
	reason := strings.Join(split(strings.TrimSpace(e.stderr), "\n"), "; ")
	return fmt.Sprintf("git %s: %s", e.verb, cmp.Or(reason, fmt.Sprintf("exit status %d", e.exit)))
}

// exitStatus returns the status with which git failed. It returns 0 if err is not a
// [gitError], and -1 if a signal killed git.
func exitStatus(err error) int {
	if failure, ok := errors.AsType[*gitError](err); ok {
		return failure.exit
	}
	return 0
}

// isNegativeAnswer reports whether git answered a query with "no" or "none", which it
// does by exiting with 1. Git also exits with 1 after some errors, such as a commit
// that it cannot read, but in those cases it prints the error.
func isNegativeAnswer(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.exit == 1 && !strings.Contains("\n"+failure.stderr, "\nerror: ")
}

// checkObjects rejects an object name that git could read as an option or as several
// names.
func checkObjects(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' || strings.ContainsFunc(name, unicode.IsSpace) {
			return fault.New(fault.Usage, "%q is not a git object name", name)
		}
	}
	return nil
}

// runConcurrently runs all the jobs at once and waits for them. If several fail, it
// returns the error of the one that comes first in the list.
func runConcurrently(jobs ...func() error) error {
	errs := make([]error, len(jobs))
	var group sync.WaitGroup
	for i, job := range jobs {
		group.Go(func() { errs[i] = job() })
	}
	group.Wait()
	return cmp.Or(errs...)
}
