package round

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// sandboxDir is a copy of the project, with its own temporary folder and port. Its
// path stays the same from round to round, because harnesses look up sessions by folder.
type sandboxDir struct {
	*copies.Copy        // Dir is the copy itself
	parent       string // holds the copy, its git index, its temporary folder and the harness's job files
	port         int

	// treeAfterSetup is a snapshot of the copy after the set-up ran, and
	// skippedAfterSetup lists the files that this snapshot left out.
	treeAfterSetup    string
	skippedAfterSetup []workspace.SkippedFile
	// populatedTree is the tree that the copy was set up from, during populatedRound.
	// It is empty if the copy must be set up again.
	populatedTree  string
	populatedRound contract.TicketID
}

func (d *sandboxDir) tempDir() string { return filepath.Join(d.parent, "tmp") }

// reset makes the copy contain exactly tree, and empties the temporary folder.
func (d *sandboxDir) reset(ctx context.Context, tree string) error {
	d.populatedTree = ""
	if err := recreateDir(d.tempDir()); err != nil {
		return err
	}
	return d.Reset(ctx, tree)
}

// recreateDir replaces whatever is at path with an empty, private folder.
func recreateDir(path string) error {
	if err := workspace.RemoveAll(path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o700)
}

// executorDirName returns a short, safe name for the executor's folder in a phase.
func executorDirName(phase string) string {
	const maxLength = 24
	name := slices.DeleteFunc([]rune("work-"+strings.ToLower(phase)), func(c rune) bool {
		isAllowed := c == '-' || unicode.IsLetter(c) || unicode.IsDigit(c)
		return c > unicode.MaxASCII || !isAllowed
	})
	return strings.TrimSuffix(string(name[:min(len(name), maxLength)]), "-")
}

// dirNamed returns the run's sandbox folder of that name. Nothing is created on disk until it is reset.
func (r *Run) dirNamed(name string, settings copies.Settings) *sandboxDir {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dirs[name] == nil {
		parent := filepath.Join(r.copiesDir, name)
		r.dirs[name] = &sandboxDir{
			Copy:   copies.New(r.copyOptions(parent, settings)),
			parent: parent,
			port:   findFreePort(r.dirs),
		}
	}
	return r.dirs[name]
}

func (r *Run) copyOptions(home string, settings copies.Settings) copies.Options {
	return copies.Options{Settings: settings, Worktree: r.Call.Worktree, Home: home, Env: r.Call.Env, Sandbox: r.sandbox, Mounted: r.isMounted}
}

func (r *Run) copySettings() copies.Settings { return r.Config.Run.CopySettings(r.Self) }

// findFreePort returns a port that is free now and that none of dirs has. Nothing
// reserves the port, so another program may still take it.
func findFreePort(dirs map[string]*sandboxDir) int {
	const fallbackBase = 20000
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fallbackBase + len(dirs)
	}
	defer listener.Close() // It stays open during the retry below, which therefore gets a different port.
	port := listener.Addr().(*net.TCPAddr).Port
	for _, dir := range dirs {
		if dir.port == port {
			return findFreePort(dirs)
		}
	}
	return port
}

// removeCopies deletes the run's sandbox folders. It deletes them in parallel,
// because most of the time is spent waiting for the disk.
func (r *Run) removeCopies() {
	var removals sync.WaitGroup
	r.mu.Lock()
	for _, dir := range r.dirs {
		removals.Go(func() { _ = workspace.RemoveAll(dir.parent) }) // The removal below reports whatever remains.
	}
	r.mu.Unlock()
	removals.Wait()
	if err := workspace.RemoveAll(r.copiesDir); err != nil {
		r.logf("warning: a copy could not be removed: %v", err)
	}
}

func slotDirName(purpose string, slot int) string { return fmt.Sprintf("%s-%d", purpose, slot) }

// slotDir returns the sandbox folder that the round's slot uses for one purpose.
func (rs *roundState) slotDir(purpose string) *sandboxDir {
	return rs.dirNamed(slotDirName(purpose, rs.Ticket.Round.Slot), rs.copySettings())
}

// disposableCopy returns a copy of tree for a planner or an auditor. It has the dependency
// folders, but no set-up and none of the files that the configuration names.
func (rs *roundState) disposableCopy(ctx context.Context, tree string) (*sandboxDir, error) {
	dir := rs.dirNamed(slotDirName("read", rs.Ticket.Round.Slot), copies.Settings{Self: rs.Self})
	if err := dir.reset(ctx, tree); err != nil {
		return nil, err
	}
	return dir, nil
}

// checkCopy returns a copy of tree that is set up for running checks. No executor
// has worked in it, so a check cannot depend on a file that was left out of tree.
func (rs *roundState) checkCopy(ctx context.Context, tree string) (*sandboxDir, error) {
	dir := rs.slotDir("check")
	if dir.populatedTree == tree && dir.populatedRound == rs.Ticket.ID {
		return dir, nil
	}
	if err := rs.populate(ctx, dir, tree); err != nil {
		return nil, err
	}
	return dir, nil
}

// populate resets dir to tree, and runs the set-up command. If the copy cannot be made
// ready, the error is a [copies.SetupError].
func (rs *roundState) populate(ctx context.Context, dir *sandboxDir, tree string) error {
	if err := rs.RecordLaunch(ctx); err != nil {
		return err
	}
	if err := dir.reset(ctx, tree); err != nil {
		return err
	}

	dir.treeAfterSetup = tree
	dir.skippedAfterSetup = nil
	if rs.Config.Run.Setup != "" {
		err := rs.runSetup(ctx, dir)
		if err != nil {
			return err
		}
		dir.treeAfterSetup, dir.skippedAfterSetup, err = dir.SnapshotCopy(ctx, rs.OwnFiles())
		if err != nil {
			return err
		}
	}
	dir.populatedTree = tree
	dir.populatedRound = rs.Ticket.ID
	return nil
}

// runSetup runs the set-up command, which may use the network.
func (rs *roundState) runSetup(ctx context.Context, dir *sandboxDir) error {
	rs.showActivity("setting up with " + view.CodeSpan(rs.Config.Run.Setup))
	spec := check.Spec{Env: rs.environment(dir, "check", nil), Timeout: time.Duration(rs.params.TurnTimeout)}
	return dir.SetUp(ctx, spec, rs.sandboxRules(dir, nil), rs.Clean)
}
