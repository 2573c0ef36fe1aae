// Package wire is what a test and its puppet say to each other, as lines of JSON.
package wire

// The puppet finds these beside the link that it was started by.
const (
	SocketSuffix  = ".sock"
	VersionSuffix = ".version" // what --version prints
)

// Order is one thing for the puppet to do. It answers each with a [Report] that is Done.
type Order struct {
	Print string // write this to the terminal
	Run   string // run this with sh, as a child
	Stdin string
	Exit  *int
}

// Report is what the puppet has seen. The first holds Args and PID.
type Report struct {
	Args  []string
	PID   int
	Typed string // bytes from the terminal

	Done   bool
	Output string // of a command, both streams
	Code   int
}
