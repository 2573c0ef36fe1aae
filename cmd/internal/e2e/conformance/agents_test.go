//go:build conformance

package conformance

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// agent is a real harness with its mock model. The fields describe how it differs from the other harnesses.
// It may write files, run `sh check.sh` and call stepseal's tools without asking.
type agent struct {
	*mockmodel.Server
	name    string // as stepseal knows it
	menuKey string // its line in the harness menu
	// standaloneCommand returns the command that opens it without stepseal and submits a prompt.
	standaloneCommand func(prompt string) []string
	// personalise gives the user instructions and a hook of their own, and
	// returns the texts that those add to a request.
	personalise func() []string
	settings    []string // the user's own files
	// awaitTools, if set, waits until it has connected to stepseal's MCP server.
	awaitTools func()
	// risky is a tool call for which it asks permission, in a dialog that shows question.
	// Escape refuses the call and ends the turn.
	risky    mockmodel.Step
	question string
	// asksWhy, if set, is what it shows after that Escape. Enter then refuses the call.
	asksWhy string
	// refuse has it ask for the risky call during a turn, and says no with refusalWords.
	// answerQuestion has it ask toneQuestion in a dialog, and chooses toneAnswer.
	refuse, answerQuestion func(*story)

	clear      string // the command that begins a new conversation
	summaries  int    // the most requests that one compaction makes
	limitShown string // what it shows at a usage limit
	// awaitLimit, if set, waits for the limit of a harness that shows nothing.
	awaitLimit func(*story)
	knowsReset bool // it reports when the limit ends
}

// installers holds the function that installs each harness in a world. Each harness's file adds its own.
var installers = map[string]func(*testing.T, *rig.World) *agent{}

func allAgents() []string { return slices.Sorted(maps.Keys(installers)) }

// Every test that is about all harnesses runs with coreAgents. To save time, furtherAgents
// run only the tests behind the table in docs/harnesses.md.
var (
	coreAgents    = []string{"claude-code", "codex", "gemini", "opencode", "pi"}
	furtherAgents = []string{"copilot", "kilo", "qwen"}
)

// hookHarnesses are the two harnesses that share a hook format. Every story installs them.
var hookHarnesses = []string{"claude-code", "codex"}

// riskyFile is made by an agent's risky call, if a person lets it run.
const riskyFile = "approved.txt"

// pinnedPath returns the path of a pinned harness from an environment variable. It never falls back to the
// PATH, because a harness found there may be logged in.
func pinnedPath(t *testing.T, variable string) string {
	path := os.Getenv(variable)
	if !filepath.IsAbs(path) {
		t.Fatalf("%s names no pinned harness; run `make conformance`", variable)
	}
	return path
}

// linkNode puts the pinned Node on the PATH, unless it is already there.
func linkNode(t *testing.T, w *rig.World) {
	if !w.Exists(filepath.Join(w.Bin, "node")) {
		w.Link("node", pinnedPath(t, "STEPSEAL_TEST_NODE"))
	}
}

// linkBash is for the harnesses that run hooks and commands with bash.
func linkBash(w *rig.World) {
	if !w.Exists(filepath.Join(w.Bin, "bash")) {
		w.LinkSystemProgram("bash")
	}
}

// compactions counts the requests for a summary so far.
func (a *agent) compactions() int {
	return len(slices.DeleteFunc(a.Requests(), func(r mockmodel.Request) bool { return !r.IsCompaction }))
}

// packet returns the latest packet in a request.
func packet(t *testing.T, r mockmodel.Request) string {
	t.Helper()
	const heading = "# stepseal packet"
	text := r.Latest(heading)
	if text == "" {
		t.Fatalf("the model received no packet, only:\n%s", r.Text(mockmodel.User))
	}
	return text[strings.LastIndex(text, heading)+len(heading):]
}
