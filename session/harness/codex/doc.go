// Package codex adapts the Codex CLI.
//
// The hooks and the MCP server are passed as -c overrides, which Codex applies over
// the user's own configuration for one launch. Codex's sandbox stops shell commands
// from reaching the host's socket, but hooks and MCP servers run outside the sandbox.
//
// The hooks are marked as trusted for that launch, and Codex's background server is turned off.
// Codex identifies a conversation only at its first prompt. After a usage limit it may offer a
// cheaper model, and nothing is typed while that dialog is open.
//
// # What is recorded
//
// The user's words are their prompts without the editor's context, and /goal. Codex takes no words
// with a refusal, so the next prompt follows the refused command. A plan is approved when the user
// chooses to implement it, and refused when they send another prompt in plan mode. The record lacks
// a summary that the provider encrypted, and an update_plan call inside a code-mode script.
//
// A turn that the user rewinds leaves the record at their next prompt. A fork begins with its
// parent's history, and adopt warns if that was deleted. Adopt also reads archived sessions,
// compressed ones and the formats of older versions.
package codex
