// Package gemini adapts Gemini CLI.
//
// Gemini CLI has no option that adds hooks or an MCP server. Each launch therefore gets
// an overlay: a home folder of its own, which links to the user's files and holds an
// extended copy of their settings. The adapter reads the state from the window title,
// and the context usage from the transcript.
//
// Transcripts go straight to ~/.gemini. The packet goes with the first prompt, and with the next
// one after a clear, a resume or a compaction. Gemini CLI takes a prompt before it has loaded a
// resumed conversation, so the first one is typed once the screen has been still for a second.
// Nothing is typed while the dialog of a usage limit is open, and a short back-off shows as
// working.
//
// The threshold for compaction is at least 5%, and Gemini CLI summarises only earlier turns. A
// compaction is confirmed from the next usage figure.
//
// # What is recorded
//
// The record follows /rewind, and keeps a custom command as the user typed it. A refused plan takes
// words, and a refused tool does not. Adopt also finds the .json transcripts of older versions, for
// the 2,000 directories nearest to the worktree's root.
package gemini
