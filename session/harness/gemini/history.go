package gemini

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// A project's conversations are in tmp/NAME/chats/session-TIME-SHORTID.jsonl.
const (
	headerMarker  = `"projectHash"`
	shortIDLength = 8
	// maxHashedDirs bounds the search for the directory of a project that is known only by its hash.
	maxHashedDirs = 2000
)

// Resumable requires a prompt in the transcript, because Gemini CLI does.
func (adapter) Resumable(native harness.NativeSession) bool {
	_, ok := readConversation(native.Transcript)
	return native.ID != "" && ok
}

func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	projectsDir := filepath.Join(userHome(where.Env, where.Dir), configFolder, "tmp")
	projects, err := os.ReadDir(projectsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	hashedDirs := sync.OnceValue(func() map[string]string { return dirsByHash(where.Dir) })
	var list []harness.Conversation
	for _, entry := range projects {
		project := filepath.Join(projectsDir, entry.Name())
		dir := projectRoot(project)
		if dir == "" && len(entry.Name()) == hex.EncodedLen(sha256.Size) {
			dir = hashedDirs()[entry.Name()]
		}
		if dir == "" || !where.Covers(dir) {
			continue
		}
		for _, path := range listTranscripts(filepath.Join(project, "chats"), "") {
			if c, ok := readConversation(path); ok {
				c.Dir = dir
				list = append(list, c)
			}
		}
	}
	return latestOfEach(list), errors.Join(err, ctx.Err())
}

// latestOfEach keeps one transcript of each conversation. Gemini CLI leaves the
// old one behind when it moves a conversation to a newer format or folder.
func latestOfEach(list []harness.Conversation) []harness.Conversation {
	slices.SortFunc(list, func(a, b harness.Conversation) int {
		return cmp.Or(
			cmp.Compare(a.Native.ID, b.Native.ID),
			cmp.Compare(filepath.Ext(b.Native.Transcript), filepath.Ext(a.Native.Transcript)), // ".jsonl" before ".json"
			b.Updated.Compare(a.Updated),
		)
	})
	return slices.CompactFunc(list, func(a, b harness.Conversation) bool { return a.Native.ID == b.Native.ID })
}

// projectRoot returns the directory whose conversations a project folder holds. Older versions do not say.
func projectRoot(project string) string {
	return strings.TrimSpace(string(home.Read(filepath.Join(project, ".project_root"))))
}

// isProjectOf reports whether a project folder holds the conversations of dir.
func isProjectOf(project, dir string) bool { return userfile.SameFile(projectRoot(project), dir) }

// dirsByHash maps the names that older versions gave to project folders to root and the directories nearest below it.
func dirsByHash(root string) map[string]string {
	queue := []string{userfile.ResolveLinks(root)}
	dirs := map[string]string{}
	for ; len(queue) > 0 && len(dirs) < maxHashedDirs; queue = queue[1:] {
		dir := queue[0]
		sum := sha256.Sum256([]byte(dir))
		dirs[hex.EncodeToString(sum[:])] = dir
		children, _ := os.ReadDir(dir) // A directory that cannot be read has no children to try.
		for _, child := range children {
			if child.IsDir() && child.Name() != ".git" && child.Name() != "node_modules" {
				queue = append(queue, filepath.Join(dir, child.Name()))
			}
		}
	}
	return dirs
}

// listTranscripts lists the transcripts in a chats folder, oldest first.
// If shortID is not empty, it lists only those whose names end in it.
func listTranscripts(chats, shortID string) (paths []string) {
	files, _ := os.ReadDir(chats) // A project may have had no conversation.
	for _, file := range files {
		name := file.Name()
		hasEnding := strings.HasSuffix(name, shortID+".jsonl") || strings.HasSuffix(name, shortID+documentExtension)
		if strings.HasPrefix(name, "session-") && hasEnding {
			paths = append(paths, filepath.Join(chats, name))
		}
	}
	return paths
}

// findResumedTranscript finds the transcript to which a resumed conversation is appended.
// The first hook after a resume names a new transcript instead, which stays empty.
func findResumedTranscript(native harness.NativeSession) string {
	shortID := native.ID[:min(len(native.ID), shortIDLength)]
	var found []harness.Conversation
	for _, path := range listTranscripts(filepath.Dir(native.Transcript), shortID) {
		if c, ok := readConversation(path); ok && c.Native.ID == native.ID {
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		return native.Transcript
	}
	return latestOfEach(found)[0].Native.Transcript
}

// readConversation reads a transcript up to its first prompt. It returns false if there is none, or if the transcript is a sub-agent's.
func readConversation(path string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return c, false
	}
	c = harness.Conversation{Native: harness.NativeSession{Transcript: path}, Updated: info.ModTime()}
	r := reader{add: func(_ row, e record.Entry) error {
		if e.Kind == record.Prompt {
			c.FirstPrompt = e.Text
		}
		return nil
	}}
	isSubagent := false
	isDocument := filepath.Ext(path) == documentExtension
	visit := func(current row) error {
		c.Native.ID = cmp.Or(c.Native.ID, current.Session)
		isSubagent = isSubagent || current.Kind == "subagent"
		if c.FirstPrompt == "" {
			return r.take(current)
		}
		if isDocument { // It gives its kind after its messages.
			return nil
		}
		return fs.SkipAll
	}
	if isDocument {
		_ = visitDocument(path, visit) // The start of a damaged one is enough.
	} else {
		for current := range jsonl.All[row](path, headerMarker, userMarker, modelMarker) {
			if visit(current) != nil {
				break
			}
		}
	}
	if c.FirstPrompt == "" {
		_ = r.release(row{}) // Its add never fails.
	}
	return c, c.Native.ID != "" && !isSubagent && c.FirstPrompt != ""
}
