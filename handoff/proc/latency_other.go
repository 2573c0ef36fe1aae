//go:build !linux

package proc

// Hurry does nothing here. On Linux it shortens this process's waits for a core.
func Hurry() {}
