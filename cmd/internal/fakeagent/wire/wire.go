// Package wire defines the messages between a test and its puppet process. Each is a line of JSON.
package wire

// The puppet adds these suffixes to its own path (argv[0]) to find its files.
const (
	SocketSuffix  = ".sock"
	VersionSuffix = ".version" // what --version prints
)

// Request asks the puppet to do one thing. The puppet answers with a [Report] that has Done set.
type Request struct {
	Print string // write this to the terminal
	Run   string // run this with sh, as a child
	Stdin string
	Exit  *int
}

// Report is a message from the puppet. The first one holds Args and PID.
type Report struct {
	Args  []string
	PID   int
	Typed string // bytes from the terminal

	Done   bool
	Output string // a command's standard output and standard error
	Code   int
}
