// Package earlyhook relays a session's hook to the host before the rest of the program has started.
//
// An agent waits for `stepseal hook` twice for each tool call. Most of that time would go to
// initialising libraries that a hook never uses. So this package's init function sends the hook, prints
// the reply and exits. If anything goes wrong, it returns instead, and main carries on from [Tried].
//
// That is quick only if this package is initialised early. Go initialises a package after its imports,
// so this one may import only os and what is ready before os. That rules out net, fmt, encoding/json
// and package api, whose request it therefore writes by itself. A test holds the two together.
package earlyhook

import (
	"encoding/base64"
	"io"
	"os"
	"strconv"
	"syscall"
)

// These repeat the constants of package api.
const (
	envSocket  = "STEPSEAL_SOCKET"
	protocol   = "1"
	maxMessage = 16 << 20
)

// Attempt is how far the relay of a hook has come.
type Attempt struct {
	Input   []byte // what has been read from standard input
	WasSent bool   // the host has the hook, so it must not be sent again
	Answer  []byte // all that the host sent back
}

// Tried is the attempt that init could not finish. It is zero if init made none.
var Tried Attempt

func init() {
	socket := os.Getenv(envSocket)
	if len(os.Args) != 2 || os.Args[1] != "hook" || socket == "" {
		return
	}
	Tried = relay(socket, os.Stdin)
	if reply, ok := onlyResult(Tried.Answer); ok {
		_, _ = os.Stdout.WriteString(reply) // This fails only if the agent has stopped listening.
		os.Exit(0)
	}
}

// relay sends a hook to the host. It drops errors, because main meets each one again and explains it.
func relay(socket string, stdin io.Reader) (attempt Attempt) {
	var err error
	attempt.Input, err = io.ReadAll(io.LimitReader(stdin, maxMessage))
	if err != nil {
		return attempt
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return attempt
	}
	conn := os.NewFile(uintptr(fd), socket)
	defer conn.Close()
	if syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}) != nil {
		return attempt
	}

	dir, _ := os.Getwd() // Without a folder, the host uses the session's own worktree.
	if _, err := io.WriteString(conn, frame(request(dir, os.Environ(), attempt.Input))); err != nil {
		return attempt
	}
	attempt.WasSent = true
	attempt.Answer = readAnswer(conn)
	return attempt
}

// readAnswer reads until it has a result, or else until the host hangs up.
func readAnswer(conn io.Reader) (answer []byte) {
	buffer := make([]byte, 4<<10)
	for {
		n, err := conn.Read(buffer)
		answer = append(answer, buffer[:n]...)
		if _, ok := onlyResult(answer); ok || err != nil {
			return answer
		}
	}
}

// request returns the JSON of a hook's request. The host refuses it if the payload is not JSON.
func request(dir string, environ []string, payload []byte) string {
	var variables []byte
	for i, variable := range environ {
		if i > 0 {
			variables = append(variables, ',')
		}
		variables = append(variables, quoteBytes(variable)...)
	}
	return `{"protocol":` + protocol + `,"method":"hook","relayed":true,"dir":` + quoteBytes(dir) +
		`,"env":[` + string(variables) + `],"params":{"payload":` + string(payload) + `}}`
}

// quoteBytes returns the JSON of a text that is sent as bytes.
func quoteBytes(text string) string {
	return `"` + base64.StdEncoding.EncodeToString([]byte(text)) + `"`
}

// frame puts a message's length before it, in four bytes.
func frame(message string) string {
	size := len(message)
	return string([]byte{byte(size >> 24), byte(size >> 16), byte(size >> 8), byte(size)}) + message
}

// onlyResult returns the reply in an answer that holds nothing else, such as progress or an error.
// Every string that encoding/json writes is also a Go string.
func onlyResult(answer []byte) (reply string, ok bool) {
	const before, after = `{"result":`, `}`
	start := len(frame(before))
	end := len(answer) - len(after)
	if start > end {
		return "", false
	}
	quoted := string(answer[start:end])
	reply, err := strconv.Unquote(quoted)
	return reply, err == nil && string(answer) == frame(before+quoted+after)
}
