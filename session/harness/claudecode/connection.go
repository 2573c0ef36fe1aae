package claudecode

import (
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// Connection returns the entries that connect a Claude Code that stepseal did not
// start to the stepseal binary at self. The first list goes in the user's settings,
// and the second in the file that holds their MCP servers.
func Connection(self string) (settings, servers []jsonc.Entry) {
	name := adapter{}.Info().Name
	group := newHookGroup(hooks.ConnectedCommand(self, name))
	for _, event := range hookEvents {
		settings = append(settings, jsonc.Entry{Path: []string{"hooks", event}, Value: group, IsElement: true})
	}
	settings = append(settings, jsonc.Entry{Path: []string{"permissions", "allow"}, Value: "mcp__" + harness.MCPServerName, IsElement: true})
	mcpServer := newServer(self, map[string]string{}, "--harness", name)
	return settings, []jsonc.Entry{{Path: []string{"mcpServers", harness.MCPServerName}, Value: mcpServer}}
}
