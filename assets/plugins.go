package assets

import _ "embed" // for the directives below

// The JavaScript that runs inside a harness. A plugin is PluginRelay followed
// by the harness's own part.
var (
	//go:embed plugins/relay.js
	PluginRelay string
	//go:embed plugins/opencode.js
	PluginOpenCode string
	//go:embed plugins/pi.js
	PluginPi string
)
