package codex

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// transcriptFolders are the folders of Codex's home that hold transcripts.
var transcriptFolders = []string{"sessions", "archived_sessions"}

// rollout is a transcript's file, named rollout-TIME-THREAD.jsonl. After a rewind the
// conversation continues in rollout-TIME-THREAD_ID.jsonl.
type rollout struct {
	path   string
	name   string // without its suffixes; names sort by time
	thread string
	id     string // what a later file calls this one
}

func parseName(path string) rollout {
	const uuidLength = 36
	name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	first, id, _ := strings.Cut(name, "_")
	thread := first[max(0, len(first)-uuidLength):]
	return rollout{path: path, name: name, thread: thread, id: cmp.Or(id, thread)}
}

// listRollouts lists the transcripts in Codex's home, newest first.
func listRollouts(base string) []rollout {
	var files []rollout
	for _, folder := range transcriptFolders {
		root := filepath.Join(base, folder)
		// A folder that cannot be read is left out.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
			name := strings.TrimSuffix(filepath.Base(path), jsonl.CompressedSuffix)
			if strings.HasPrefix(name, "rollout-") && strings.HasSuffix(name, ".jsonl") {
				files = append(files, parseName(filepath.Join(root, path)))
			}
			return nil
		})
	}
	slices.SortStableFunc(files, func(a, b rollout) int { return strings.Compare(b.name, a.name) })
	return files
}

// homeOf returns the Codex home that a transcript is in.
func homeOf(transcript string) string {
	dir := transcript
	for dir != filepath.Dir(dir) && !slices.Contains(transcriptFolders, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	return filepath.Dir(dir)
}

// Conversations reads the start of every transcript, because Codex files them by date and not by directory.
func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	base := codexHome(where.Env, where.Dir)
	if _, err := os.Stat(filepath.Join(base, transcriptFolders[0])); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []harness.Conversation
	isListed := map[string]bool{}
	for _, file := range listRollouts(base) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c, ok := readConversation(file.path, where); ok && !isListed[c.Native.ID] {
			isListed[c.Native.ID] = true
			list = append(list, c)
		}
	}
	return list, nil
}

// readConversation describes a transcript. It returns false unless a person typed a prompt in it, in a directory that where covers.
func readConversation(path string, where harness.Installation) (harness.Conversation, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return harness.Conversation{}, false
	}
	id, dir, isSubAgent := readHeader(path)
	if isSubAgent || !where.Covers(dir) {
		return harness.Conversation{}, false
	}
	native := harness.NativeSession{ID: id, Transcript: path}
	opening := entry.Opening(adapter{}, native)
	return harness.Conversation{Native: native, Dir: dir, Updated: info.ModTime(), FirstPrompt: opening}, opening != ""
}

// readHeader reads what a transcript's first row says. The oldest format has no directory
// there, and a damaged file may have no such row, so it also looks in the next few rows.
func readHeader(path string) (id, dir string, isSubAgent bool) {
	const maxHeader = 256 << 10
	_ = jsonl.Between(path, 0, maxHeader, func(line *jsonl.Line) error { // A file that cannot be read has no directory.
		row, _ := decodeRow(path, line)
		p := &row.Payload
		if line.Offset == 0 && p.Type == "" {
			id = p.ID
			isSubAgent = strings.Contains(string(p.Source), `"subagent"`) || strings.Contains(string(p.Source), `"internal"`)
		}
		dir = cmp.Or(p.Dir, dirInContext(p.Content.text()))
		if dir != "" {
			return fs.SkipAll
		}
		return nil
	})
	return cmp.Or(id, parseName(path).thread), dir, isSubAgent
}

// dirInContext finds the working directory in the message that tells the model about its environment.
func dirInContext(message string) string {
	if !strings.HasPrefix(message, "<environment_context>") {
		return ""
	}
	_, rest, _ := strings.Cut(strings.Replace(message, "Current working directory: ", "<cwd>", 1), "<cwd>")
	line, _, _ := strings.Cut(rest, "\n")
	dir, _, _ := strings.Cut(line, "</cwd>")
	return dir
}

// Share copies every file of the conversation, since it gains one with each rewind.
func (adapter) Share(native harness.NativeSession, to harness.Installation) (harness.NativeSession, error) {
	from := homeOf(native.Transcript)
	target := codexHome(to.Env, to.Dir)
	for _, file := range listRollouts(from) {
		if file.thread != native.ID || file.path == native.Transcript {
			continue
		}
		if _, err := home.CopyTranscript(file.path, from, target); err != nil {
			return harness.NativeSession{}, err
		}
	}
	path, err := home.CopyTranscript(native.Transcript, from, target)
	return harness.NativeSession{ID: native.ID, Transcript: path}, err
}
