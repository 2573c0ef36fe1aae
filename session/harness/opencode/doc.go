// Package opencode adapts OpenCode, and its fork Kilo CLI.
//
// A plugin, named in the environment for one launch, reports its events and
// adds the MCP server. Conversations are read from OpenCode's own database.
//
// The variable is OPENCODE_CONFIG_CONTENT, or KILO_CONFIG_CONTENT. Kilo CLI's daemon is turned off.
// The plugin adds the packet to each request without saving it in the conversation. To compact a
// long turn, it lowers the model's limit in memory. A final HTTP 429 is a usage limit. The context
// figure changes after a response's tools have run, and /new or another session is noticed at the
// next prompt.
//
// # What is recorded
//
// Older versions have a storage folder in place of the database. Nothing is written to either.
//
// OpenCode saves a command's template as if the user had typed it, so the plugin notes what they
// did type, such as "/review main.go". Skills and attached files are recognised even without the
// plugin. Kilo CLI takes words with every refusal, and OpenCode only in a sub-agent's dialog. Of a
// sub-agent's session, the record keeps only those words and the user's answers.
//
// /undo removes a turn from the record, and /redo brings it back. This reaches the latest 60
// messages, and the user's own words in the 60 such messages before those.
package opencode
