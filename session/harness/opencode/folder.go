package opencode

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// folder is the storage of older versions. It has a file for each thing:
// session/PROJECT/ID.json, message/SESSION/ID.json and part/MESSAGE/ID.json.
type folder string

func (folder) close() {}

// list returns the paths in a subfolder, in order of name. One that cannot be read is empty.
func (f folder) list(names ...string) (paths []string) {
	dir := filepath.Join(string(f), filepath.Join(names...))
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		paths = append(paths, filepath.Join(dir, file.Name()))
	}
	return paths
}

func (f folder) sessions() (list []session, _ error) {
	for _, project := range f.list("session") {
		for _, path := range f.list("session", filepath.Base(project)) {
			var s session
			if jsonl.Unmarshal(home.Read(path), &s) && s.ID != "" && s.Parent == "" && s.Time.Archived == 0 {
				list = append(list, s)
			}
		}
	}
	return list, nil
}

func (f folder) session(id string) (s session, _ error) {
	for _, project := range f.list("session") {
		if jsonl.Unmarshal(home.Read(filepath.Join(project, id+".json")), &s) {
			return s, nil
		}
	}
	return s, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
}

// messages orders by id alone. An id grows with time, and is known without reading the file.
func (f folder) messages(sessionID string, after position, limit int) (list []message, _ error) {
	for _, path := range f.list("message", sessionID) {
		id, isJSON := strings.CutSuffix(filepath.Base(path), ".json")
		if isJSON && id > after.ID && len(list) < limit {
			m := message{position: position{ID: id}}
			m.isDamaged = !jsonl.Unmarshal(home.Read(path), &m)
			list = append(list, m)
		}
	}
	return list, nil
}

func (f folder) find(sessionID, messageID string) (position, error) {
	if home.Read(filepath.Join(string(f), "message", sessionID, messageID+".json")) == nil {
		return position{}, nil
	}
	return position{ID: messageID}, nil
}

func (f folder) parts(messageID string) (list []part, _ error) {
	for _, path := range f.list("part", messageID) {
		var p part
		p.isDamaged = !jsonl.Unmarshal(home.Read(path), &p)
		list = append(list, p)
	}
	return list, nil
}
