// Package statedir finds a repository's state folder, names the paths inside
// it, and locks it.
//
// The state folder is $XDG_STATE_HOME/stepseal/<repository id>. It holds the
// store, the bulky files that the store points to, and the host's own files.
package statedir

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stepseal/stepseal/handoff/fault"
)

// The names in a state folder that [IsLocal] reports.
const (
	hostPrefix      = "host."
	ownerFile       = "repository"
	runDirsName     = "run"
	checkCopiesName = "copies"
	roundCopiesName = "work"
	worktreesName   = "worktrees"
	replacedName    = "replaced"
	profilesName    = "harnesses"
)

// IsLocal reports whether a top-level name in a state folder describes only this
// machine or its running processes. A backup leaves such names out.
func IsLocal(name string) bool {
	local := []string{ownerFile, runDirsName, checkCopiesName, roundCopiesName, worktreesName, replacedName, profilesName}
	return slices.Contains(local, name) || strings.HasPrefix(name, hostPrefix) || strings.HasPrefix(name, ".")
}

// Owner returns the file that names the git directory which a state folder belongs to.
func Owner(stateDir string) string { return filepath.Join(stateDir, ownerFile) }

// StoreName is the name of the folder that holds Badger's files.
const StoreName = "badger"

// Store returns the folder that holds Badger's files.
func Store(stateDir string) string { return filepath.Join(stateDir, StoreName) }

// Worktrees returns the folder that holds the folder of each [Worktree].
func Worktrees(stateDir string) string { return filepath.Join(stateDir, worktreesName) }

// Worktree returns the folder for the files that belong to one worktree.
func Worktree(stateDir, worktreeID string) string {
	return filepath.Join(Worktrees(stateDir), worktreeID)
}

// Packet returns the file that holds a worktree's current packet.
func Packet(stateDir, worktreeID string) string {
	return filepath.Join(Worktree(stateDir, worktreeID), "packet.md")
}

// CrashRecord returns the file that describes a worktree's running session, so
// that the next host can show the session if this host is killed.
func CrashRecord(stateDir, worktreeID string) string {
	return filepath.Join(Worktree(stateDir, worktreeID), "session.json")
}

// LastViewed returns the file that says when a worktree's last workbench was closed.
func LastViewed(stateDir, worktreeID string) string {
	return filepath.Join(Worktree(stateDir, worktreeID), "left")
}

// LastRun returns the file that describes a worktree's latest run of rounds.
func LastRun(stateDir, worktreeID string) string {
	return filepath.Join(Worktree(stateDir, worktreeID), "run.json")
}

// RunDirs returns the folder that has a temporary folder for each running session.
func RunDirs(stateDir string) string { return filepath.Join(stateDir, runDirsName) }

// CheckCopies returns the folder for the copies of a worktree that checks run in.
func CheckCopies(stateDir string) string { return filepath.Join(stateDir, checkCopiesName) }

// RoundCopies returns the folder for the copies of a worktree that rounds work in.
func RoundCopies(stateDir string) string { return filepath.Join(stateDir, roundCopiesName) }

// Originals returns the folder that keeps the exact files that were overwritten or deleted
// for a task. name is the checkpoint that was taken just before, or the ticket of a round.
func Originals(stateDir, task, name string) string {
	return filepath.Join(AllOriginals(stateDir), task, name)
}

// RemovedWorktrees returns the folder that keeps, for each worktree that was removed, the files that git did not have.
func RemovedWorktrees(stateDir string) string {
	return filepath.Join(AllOriginals(stateDir), "worktrees")
}

// AllOriginals returns the folder that holds the [Originals] of every task.
func AllOriginals(stateDir string) string { return filepath.Join(stateDir, "originals") }

// Forgotten returns the file that holds the fingerprints of the texts that the user had stepseal forget.
func Forgotten(stateDir string) string { return filepath.Join(stateDir, "forgotten.json") }

// Replaced returns the folder that keeps the states that `stepseal recover` replaced.
func Replaced(stateDir string) string { return filepath.Join(stateDir, replacedName) }

// Record returns the file that holds what was said and done in a task's conversations.
func Record(stateDir, task string) string { return filepath.Join(Records(stateDir), task+".jsonl") }

// Records returns the folder that holds every task's record.
func Records(stateDir string) string { return filepath.Join(stateDir, "record") }

// TrustedConfigs returns the folder that records which configuration files a person has trusted.
func TrustedConfigs(stateDir string) string { return filepath.Join(stateDir, "trusted") }

// TrustedLessons returns the folder that records which lessons a person has trusted.
func TrustedLessons(stateDir string) string { return filepath.Join(stateDir, "lessons") }

// Profiles returns the folder for the profiles of harnesses that only this repository has, such as the demo's.
func Profiles(stateDir string) string { return filepath.Join(stateDir, profilesName) }

// Proofs returns the file that records what each harness has been seen to do.
func Proofs(stateDir string) string { return filepath.Join(stateDir, "proofs.json") }

// Choices returns the file that records how a person has answered stepseal's offers.
func Choices(stateDir string) string { return filepath.Join(stateDir, "choices.json") }

// Views returns the folder for the git objects that the host needs only to show drift.
func Views(stateDir string) string { return filepath.Join(stateDir, hostPrefix+"views") }

// HostLog returns the host's log file.
func HostLog(stateDir string) string { return filepath.Join(stateDir, hostPrefix+"log") }

func lockPath(stateDir string) string { return filepath.Join(stateDir, hostPrefix+"lock") }

// maxSocketPath is below the limit on a socket's path on both Linux and macOS.
const maxSocketPath = 100

// Socket returns the path of the host's socket. The socket is in the state
// folder, or in a private folder under /tmp if that path would be too long.
func Socket(stateDir string) (string, error) {
	if path := filepath.Join(stateDir, hostPrefix+"sock"); len(path) <= maxSocketPath {
		return path, nil
	}

	dir := fmt.Sprintf("/tmp/stepseal-%d", os.Getuid())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	isOurs := ok && int(stat.Uid) == os.Getuid()
	if !isOurs || info.Mode() != fs.ModeDir|0o700 {
		return "", fault.New(fault.Failed, "%s is not a private folder of yours", dir).
			Try("remove it, or set XDG_STATE_HOME to a shorter path")
	}

	sum := sha256.Sum256([]byte(stateDir))
	return filepath.Join(dir, hex.EncodeToString(sum[:12])+".sock"), nil
}
