package codex

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// Connection is what a Codex that stepseal did not start needs to report to
// the binary at self: TOML tables to follow the text of its configuration.
// They include the trust in our hooks, which Codex files under the path of the
// configuration and the place of each hook in it.
func Connection(self, path, text string) (tables []string, err error) {
	var theirs struct{ Hooks table }
	if err := toml.Unmarshal([]byte(text), &theirs); err != nil {
		return nil, err
	}
	var c config
	value := func(v any) string {
		c.set("", v)
		return strings.TrimPrefix(c.options[len(c.options)-1], "=")
	}
	for _, e := range events {
		ours := hook{Type: "command", Command: hooks.Connected(self, program), Seconds: int(e.timeout.Seconds())}
		groups, _ := theirs.Hooks[e.name].([]any)
		place := fmt.Sprintf("%s:%s:%d:0", path, e.label, len(groups))
		tables = append(tables,
			fmt.Sprintf("[[hooks.%s]]\nhooks = %s\n", e.name, value([]hook{ours})),
			fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %s\n", value(place), value(e.hash(ours))))
	}
	mcp, err := toml.Marshal(server{
		Command:  self,
		Args:     []string{"mcp", "--harness", program},
		Forward:  []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"}, // They say where the host is.
		Approval: "approve",
		Seconds:  int(harness.ToolTimeout.Seconds()),
	})
	if err != nil {
		return nil, err
	}
	return append(tables, fmt.Sprintf("[mcp_servers.%s]\n%s", harness.Server, mcp)), c.err
}
