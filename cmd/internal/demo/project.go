// Package demo makes the sample project of `stepseal demo`, and plays its two agents.
//
// The agents are scripts, and they are all that is pretended. stepseal knows them by a profile,
// as it would any other CLI. They reach it only by running `stepseal hook` and the commands
// that any agent may run, and the screen shows the answers that they get.
package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// The names of the two agents, as harnesses.
const (
	FirstAgent  = "ada"
	SecondAgent = "bob"
)

// AgentCommand is the hidden command of stepseal that calls [Play].
const AgentCommand = "demo-agent"

var titles = map[string]string{FirstAgent: "Ada (scripted)", SecondAgent: "Bob (scripted)"}

// Plan returns the demo's task. The title of its first step is a command, for a newcomer who
// would rather do the work in a shell.
func Plan() contract.Plan {
	return contract.Plan{
		Title:       "Finish the to-do script",
		Objective:   "Make todo.sh a usable to-do list: start the list, number its items, and let an item be ticked off.",
		Constraints: []string{"Use only POSIX sh"},
		Scope:       contract.Scope{Files: contract.Globs{"todo.*", "README.md", "test/"}, Protect: contract.Globs{"test/"}},
		Steps: []contract.StepSpec{
			{Title: "Start the list: cp todo.example todo.txt", Checks: []string{"sh test/start.sh"}},
			{Title: "Number the items in todo.sh list", Checks: []string{"sh test/number.sh"}},
			{Title: "Add todo.sh done N", Checks: []string{"sh test/done.sh"}},
		},
	}
}

func markerPath(dir string) string { return filepath.Join(dir, ".git", "stepseal-demo") }

// Exists reports whether a folder holds a project that [Create] made.
func Exists(dir string) bool {
	_, err := os.Stat(markerPath(dir))
	return err == nil
}

// Create makes the project in a new or empty folder. It is left on a branch, to be landed in main.
func Create(ctx context.Context, dir string) error {
	project, err := assets.Demo()
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, project); err != nil {
		return err
	}
	if err := workspace.Init(ctx, dir, "Begin a to-do script"); err != nil {
		return err
	}

	// A landing commits as the user would. These settings let it do so where git has no
	// identity yet, and keep the user's signing key and hooks out of a demonstration.
	setUp := [][]string{
		{"config", "user.name", "stepseal demo"},
		{"config", "user.email", "demo@example.com"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.hooksPath", os.DevNull},
		{"switch", "--quiet", "--create", "todo"},
	}
	for _, args := range setUp {
		// The folders are named outright, so that no GIT_DIR in the environment can send this elsewhere.
		git := exec.CommandContext(ctx, "git", append([]string{"--git-dir=.git", "--work-tree=."}, args...)...)
		git.Dir = dir
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, output)
		}
	}
	return os.WriteFile(markerPath(dir), nil, 0o644)
}

// WriteProfiles puts the profile of each agent in a folder.
func WriteProfiles(folder string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	for name, title := range titles {
		heading, err := toml.Marshal(struct {
			Title   string   `toml:"title"`
			Command []string `toml:"command"`
		}{title, []string{self, AgentCommand, name}})
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name+".toml"), append(heading, assets.ProfileDemo...), 0o600); err != nil {
			return err
		}
	}
	return nil
}
