// Package conformance tests stepseal with the real Claude Code and Codex, by
// keys through a real terminal, against a mock model.
//
// Run it with `make conformance`, which installs the pinned harnesses and names
// them in STEPSEAL_TEST_CLAUDE and STEPSEAL_TEST_CODEX. They get a dummy key, a
// throwaway home and, on Linux, no network but loopback.
package conformance
