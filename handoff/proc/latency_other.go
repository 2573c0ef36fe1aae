//go:build !linux

package proc

// ReduceLatency does nothing on this system. On Linux it makes this process wait less for a core.
func ReduceLatency() {}
