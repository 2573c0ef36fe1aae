package codex

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// Connection returns the TOML tables that connect a Codex that stepseal did not start to
// the stepseal binary at self. They are to be appended to text, the configuration at path.
// They include the records that trust our hooks. Codex keys each record by the
// configuration's path and by the hook's position in it.
func Connection(self, path, text string) (tables []string, err error) {
	var userConfig struct{ Hooks rawTable }
	if err := toml.Unmarshal([]byte(text), &userConfig); err != nil {
		return nil, err
	}

	for _, e := range hookEvents {
		userGroups, _ := userConfig.Hooks[e.name].([]any)
		ours := e.newHook(hooks.ConnectedCommand(self, program))
		hookList, listErr := inlineTOML([]hook{ours})
		key, keyErr := inlineTOML(e.trustKey(path, len(userGroups)))
		hash, hashErr := inlineTOML(e.trustHash(ours))
		if err := errors.Join(listErr, keyErr, hashErr); err != nil {
			return nil, fmt.Errorf("write Codex's hooks.%s: %w", e.name, err)
		}
		tables = append(tables,
			fmt.Sprintf("[[hooks.%s]]\nhooks = %s\n", e.name, hookList),
			fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %s\n", key, hash))
	}

	forward := []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"} // `stepseal mcp` needs these to find the host.
	serverKeys, err := toml.Marshal(newServer(self, []string{"mcp", "--harness", program}, forward))
	if err != nil {
		return nil, err
	}
	return append(tables, fmt.Sprintf("[mcp_servers.%s]\n%s", harness.MCPServerName, serverKeys)), nil
}
