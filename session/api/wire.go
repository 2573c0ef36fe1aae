// Package api is how every client reaches a repository's host: the messages,
// their framing on the Unix socket, and a client that starts the host on demand.
//
// A connection carries one request. The host answers with any number of
// progress lines and then a result or an error; closing the connection first
// cancels the request.
package api

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Protocol is the version of the messages. It is raised when a client and a host
// of different builds would misunderstand each other. The framing and the methods
// host.status and host.stop never change.
const Protocol = 1

// MaxMessage is the size limit of a request.
const MaxMessage = 16 << 20

// maxResult is the size limit of a response. It is larger than that of a request,
// because a result may repeat parts of a contract that is itself near its limit.
const maxResult = 4 * MaxMessage

// The variables that a session passes to everything that runs in it.
const (
	EnvSocket  = "STEPSEAL_SOCKET"
	EnvSession = "STEPSEAL_SESSION"
	EnvPacket  = "STEPSEAL_PACKET"
	EnvAgent   = "STEPSEAL_AGENT" // set for agents and checks, not for a person's shell
)

// Options are the settings that any request may carry.
type Options struct {
	Task          contract.TaskID `json:"task,omitempty"` // the default is the worktree's current task
	ExpectVersion *int64          `json:"expect_version,omitempty"`
	Key           string          `json:"key,omitempty"` // a repeated write with the same key takes effect only once
	// Relayed says that the call comes through MCP or a hook, and so from an agent.
	Relayed bool `json:"relayed,omitempty"`
	// Harness names the agent of a relayed call that comes from no session.
	Harness string `json:"harness,omitempty"`
	// FollowsAgent makes the call apply to the worktree that the caller's agent has moved to, if it has moved.
	FollowsAgent bool `json:"follows_agent,omitempty"`
}

// Request is one call.
type Request struct {
	Protocol int    `json:"protocol"`
	Method   string `json:"method"`
	Options
	// Dir and Env are bytes, because they need not be valid UTF-8 as JSON strings must.
	Dir    []byte          `json:"dir"`
	Env    [][]byte        `json:"env"`
	Params json.RawMessage `json:"params"`
}

// Response is one message from the host. Exactly one field is set.
type Response struct {
	Progress string          `json:"progress,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    *fault.Error    `json:"error,omitempty"`
}

// TooLarge returns the error for a message that is over the limit.
func TooLarge() error {
	return fault.New(fault.Usage, "the message is over the limit of 16 MiB").Try("put the detail in a file, and name the file")
}

// ReadRequest reads a client's message.
func ReadRequest(r io.Reader) (Request, error) { return readMessage[Request](r, MaxMessage) }

// WriteResponse sends one of the host's messages.
func WriteResponse(w io.Writer, res Response) error { return writeMessage(w, res, maxResult) }

// writeMessage writes the message's length in four bytes, and then its JSON.
func writeMessage[T any](w io.Writer, message T, limit int) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > limit {
		return TooLarge()
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	_, err = w.Write(append(header, body...))
	return err
}

// readMessage reads no further than the end of its message, so that a pane stream can follow.
func readMessage[T any](r io.Reader, limit int) (message T, err error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return message, err
	}
	size := int(binary.BigEndian.Uint32(header[:]))
	if size > limit {
		return message, TooLarge()
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return message, err
	}
	if err := json.Unmarshal(body, &message); err != nil {
		return message, fault.New(fault.Usage, "unreadable message: %v", err)
	}
	return message, nil
}
