// Package harness is the boundary between stepseal and an agent's own CLI.
//
// Each adapter supports one CLI. It knows how to launch the CLI with hooks and an MCP
// server that apply to that launch only, and how to read what the CLI reports.
// Adapters keep no state and start no process; a session does both.
//
// # Writing an adapter
//
// Most CLIs need only a profile, which docs/adding-a-harness.md describes. For any other, create
// session/harness/NAME with a function New that returns an [Adapter], and add it to builtInAgents
// in session/catalog/catalog.go. Follow package codex if the CLI has hooks, or package pi if it has
// plugins.
//
// Add the interfaces that fit the CLI from optional.go, transcript.go and headless.go. The packages
// under internal do the work that adapters share, such as reading a growing transcript. To support
// "stepseal connect", also name the files to edit in session/connect/harnesses.go.
//
// An adapter must follow these rules:
//
//   - Write files only in Spec.RunDir. Keep the user's arguments, hooks, servers and instructions
//     working.
//   - Keep the agent in the process that stepseal starts, so that a switch can stop it.
//   - Never guess. Report a payload that you do not recognise as Ignored, and a figure that you
//     cannot read as unknown.
//   - Do not let text that an agent prints change the state that you report.
//
// A transcript reader has some more:
//
//   - Report as the user's only what they typed or chose. Leave out attached files, skills, the
//     CLI's own nudges and anything in a tool's output.
//   - Make each key from values that stay the same in a fork, a resumed copy and a migrated file.
//   - Keep no text in the cursor, because it is stored without being redacted. Keep a row's offset
//     instead.
//
// # Shipping a harness with stepseal
//
//  1. If it is a profile, put it in assets/profiles, embed it in package assets, and list it in
//     session/catalog/profiles.go. Its marker_variables then name the variables which show that a
//     command came from this agent.
//  2. Pin the CLI's version in the Makefile.
//  3. If the mock model lacks the CLI's API, add it to cmd/internal/mockmodel.
//  4. Add cmd/internal/e2e/conformance/NAME_test.go. It puts a function in installers that points
//     the CLI at the mock.
//  5. Run the tests, and add a column to the table in docs/harnesses.md.
//
// Start with one test, and then run them all:
//
//	make conformance TESTFLAGS='-run TestOneSession/NAME -v'
//	make conformance conformance-matrix
package harness
