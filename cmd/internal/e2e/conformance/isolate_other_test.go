//go:build conformance && !linux

package conformance

// isolate has no namespaces to use here. The harnesses still hold only a dummy
// key, and are pointed at the mock.
func isolate() error { return nil }
