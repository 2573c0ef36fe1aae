package claudecode

import (
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// Connection is what a Claude Code that stepseal did not start needs to report
// to the binary at self: in the user's settings, and in the file that holds
// their MCP servers.
func Connection(self string) (settings, servers []jsonc.Entry) {
	name := adapter{}.Info().Name
	group := newGroup(hooks.Connected(self, name))
	for _, event := range events {
		settings = append(settings, jsonc.Entry{Path: []string{"hooks", event}, Value: group, Item: true})
	}
	settings = append(settings, jsonc.Entry{Path: []string{"permissions", "allow"}, Value: "mcp__" + harness.Server, Item: true})
	return settings, []jsonc.Entry{{Path: []string{"mcpServers", harness.Server}, Value: newServer(self, map[string]string{}, "--harness", name)}}
}
