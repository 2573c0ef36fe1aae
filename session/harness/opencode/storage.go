package opencode

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
)

// storage is where OpenCode keeps all its sessions: a database, or in older versions a folder of JSON files.
type storage interface {
	// sessions lists the sessions that are neither a sub-agent's nor archived.
	sessions() ([]session, error)
	// session returns an error that matches [fs.ErrNotExist] if there is no such session.
	session(id string) (session, error)
	// messages returns up to limit messages after a position, oldest first.
	messages(sessionID string, after position, limit int) ([]message, error)
	// find returns the position of a message. Its id is empty if the message has been deleted.
	find(sessionID, messageID string) (position, error)
	parts(messageID string) ([]part, error)
	close()
}

// storagePath returns where an OpenCode with this environment keeps its sessions.
func (a adapter) storagePath(environ []string) string {
	database := a.databasePath(environ)
	folder := filepath.Join(a.dataDir(environ), "storage")
	if _, err := os.Stat(database); err != nil && isFolder(folder) {
		return folder
	}
	return database
}

// databasePath returns the file in which the current version keeps its sessions.
func (a adapter) databasePath(environ []string) string {
	name := cmp.Or(env.Get(environ, a.variable("DB")), a.program()+".db")
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dataDir(environ), name)
}

func (a adapter) dataDir(environ []string) string {
	return filepath.Join(cmp.Or(env.Get(environ, "XDG_DATA_HOME"), filepath.Join(env.Get(environ, "HOME"), ".local/share")), a.program())
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func openStorage(ctx context.Context, path string) (storage, error) {
	if isFolder(path) {
		return folder(path), nil
	}
	return openDatabase(ctx, path)
}

type session struct {
	ID     string `json:"id"`
	Parent string `json:"parentID"`
	Dir    string `json:"directory"`
	Title  string `json:"title"`
	Time   struct {
		Updated  int64 `json:"updated"`
		Archived int64 `json:"archived"`
	} `json:"time"`
	// Revert names the first message that the user has undone. The next prompt deletes it and all after it.
	Revert struct {
		Message string `json:"messageID"`
		Part    string `json:"partID"`
	} `json:"revert"`
}

// position orders a session's messages.
type position struct {
	Created int64  `json:"t"` // in Unix milliseconds
	ID      string `json:"id"`
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.Created, other.Created), cmp.Compare(p.ID, other.ID))
}

type message struct {
	position  position
	isDamaged bool

	Role  string `json:"role"`
	Agent string `json:"agent"`
	Model string `json:"modelID"`
	usage
	// Summary is true on the reply that compacts the conversation. On a prompt it is an object.
	Summary any    `json:"summary"`
	Finish  string `json:"finish"`
	Error   struct {
		Name string `json:"name"`
	} `json:"error"`
	Time struct {
		Created   int64 `json:"created"`
		Completed int64 `json:"completed"`
	} `json:"time"`
}

// part is a piece of a message: text, or a tool call and its result.
type part struct {
	isDamaged bool

	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"` // OpenCode or a plugin wrote it
	Ignored   bool   `json:"ignored"`
	Metadata  struct {
		Typed string `json:"typed"` // the command that the text stands for, as stepseal's plugin saw it
	} `json:"metadata"`

	Command string `json:"command"` // of a task that the user gave to a sub-agent

	Tool   string `json:"tool"`
	CallID string `json:"callID"`
	State  struct {
		Status string `json:"status"`
		Output string `json:"output"`
		Error  string `json:"error"`
		Input  struct {
			Command   string           `json:"command"`
			File      string           `json:"filePath"`
			Content   string           `json:"content"`
			Patch     string           `json:"patchText"`
			Todos     []entry.Todo     `json:"todos"`
			Questions []entry.Question `json:"questions"`
		} `json:"input"`
		Metadata struct {
			Exit    *int       `json:"exit"`
			Answers [][]string `json:"answers"`
			Session string     `json:"sessionId"` // of a sub-agent
		} `json:"metadata"`
	} `json:"state"`
}
