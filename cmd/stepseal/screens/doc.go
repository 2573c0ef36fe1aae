// Package screens tests the workbench as a person uses it: the real binary and
// host, by keys through a real pty, with a shell in the pane.
package screens
