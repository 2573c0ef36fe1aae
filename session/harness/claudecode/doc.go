// Package claudecode adapts Claude Code.
//
// The hooks and the MCP server go in two files that are named on the command line.
// Claude Code adds them to the user's own settings for one launch. It reports the
// size of the context window only to its status line, so stepseal installs a status
// line command that relays that input and then runs the user's command.
//
// The user's own --settings are merged in. If hooks are off, the packet goes once into the system
// prompt, unless the user appends their own. CLAUDE_CODE_DISABLE_AGENT_VIEW keeps the conversation
// out of Claude Code's daemon; "claude agents" and "claude --bg" still work outside a session. An
// HTTP 429 counts as a usage limit once Claude Code stops retrying. While a dialog is open, the
// context figure can be one response behind.
//
// # What is recorded
//
// The user's words are their prompts, even those that were still queued when the agent stopped.
// They include slash commands that prompt the model, the text after /plan, /goal, /loop and
// /compact, and what the user typed when they refused or approved a tool. A plan that they have not
// answered counts as the agent's word. A background command has no exit code.
//
// Editor context, reminders, skills, sub-agents' briefs, teammates' messages, task notifications
// and prompts that the model scheduled are not the user's words. In the transcripts of older
// versions, an MCP tool's error could pass for a refusal if it began with Claude Code's exact words
// for one.
//
// A turn that the user rewinds leaves the record at their next prompt, if it is at most 200 prompts
// back.
package claudecode
