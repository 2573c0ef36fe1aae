//go:build !linux

package proc

// Hurry does nothing on this system. On Linux it makes this process wait less for a core.
func Hurry() {}
