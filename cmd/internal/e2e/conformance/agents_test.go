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

// agent is a real harness, the mock model that it talks to, and all that the
// suite needs to know of how it differs from the others. It may write files,
// run `sh check.sh` and call stepseal's tools without asking.
type agent struct {
	*mockmodel.Server
	name    string // as stepseal knows it
	menuKey string // its line in the harness menu
	// alone is the command that opens it without stepseal, and submits a prompt.
	alone func(prompt string) []string
	// personalise gives the user instructions and a hook of their own, and
	// returns the texts that those add to a request.
	personalise func() []string
	settings    []string // the user's own files
	// awaitTools, if there is one, lets it finish connecting to our MCP server.
	awaitTools func()
	// risky is a tool call that it asks about, in a dialog that shows question.
	// Escape refuses it, and ends the turn.
	risky    mockmodel.Step
	question string

	clear      string // the command that begins a new conversation
	summaries  int    // the most requests that one compaction makes
	limitShown string // what it shows at a usage limit
	knowsReset bool   // it reports when the limit ends
}

// installers put a harness in a world, beside any others. Each adds itself.
var installers = map[string]func(*testing.T, *rig.World) *agent{}

func allAgents() []string { return slices.Sorted(maps.Keys(installers)) }

// hooked are the two harnesses that share a hook format, and are in every story.
var hooked = []string{"claude-code", "codex"}

// riskyFile is made by an agent's risky call, if a person lets it run.
const riskyFile = "approved.txt"

// pinned never falls back to the PATH: a harness found there may be logged in.
func pinned(t *testing.T, variable string) string {
	path := os.Getenv(variable)
	if !filepath.IsAbs(path) {
		t.Fatalf("%s names no pinned harness; run `make conformance`", variable)
	}
	return path
}

// linkNode puts the pinned Node on the PATH, unless another harness has.
func linkNode(t *testing.T, w *rig.World) {
	if !w.Exists(filepath.Join(w.Bin, "node")) {
		w.Link("node", pinned(t, "STEPSEAL_TEST_NODE"))
	}
}

// compactions counts the requests for a summary so far.
func (a *agent) compactions() int {
	return len(slices.DeleteFunc(a.Requests(), func(r mockmodel.Request) bool { return !r.Compacts }))
}

// packet is the latest packet in a request.
func packet(t *testing.T, r mockmodel.Request) string {
	t.Helper()
	const heading = "# stepseal packet"
	text := r.Latest(heading)
	if text == "" {
		t.Fatalf("the model received no packet, only:\n%s", r.Text(mockmodel.User))
	}
	return text[strings.LastIndex(text, heading)+len(heading):]
}
