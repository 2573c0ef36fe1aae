// Package screens tests the workbench as a person uses it: the real binary and
// host, by keys through a real pty, with a shell or a scripted agent in the pane.
//
// To look at the views, draw them: go test ./cmd/internal/e2e/screens -pictures "$PWD/bin/pictures"
package screens
