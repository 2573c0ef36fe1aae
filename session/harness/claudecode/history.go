package claudecode

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// maxFolderName is the length at which Claude Code cuts a project folder's name and appends a hash.
const maxFolderName = 200

func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	transcripts, err := listTranscripts(where)
	if err != nil {
		return nil, err
	}
	var list []harness.Conversation
	for _, path := range transcripts {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c, ok := readConversation(path); ok && where.Covers(c.Dir) {
			list = append(list, c)
		}
	}
	return list, nil
}

// readConversation describes a transcript. It returns false if the user said nothing in it.
func readConversation(path string) (harness.Conversation, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return harness.Conversation{}, false
	}
	native := harness.NativeSession{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Transcript: path}
	opening := entry.Opening(adapter{}, native)
	if opening == "" {
		return harness.Conversation{}, false
	}
	return harness.Conversation{Native: native, Dir: sessionDir(path), Updated: info.ModTime(), FirstPrompt: opening}, true
}

// sessionDir returns the directory from which a session can be resumed. The name of its
// project folder is not enough, because two directories can have the same one. Nor is its
// first directory, because Claude Code moves the transcript when it enters a worktree.
func sessionDir(path string) string {
	folder := filepath.Base(filepath.Dir(path))
	first := ""
	for row := range jsonl.All[struct {
		Dir string `json:"cwd"`
	}](path, `"cwd"`) {
		if isMatch, _ := filepath.Match(folderPattern(row.Dir), folder); isMatch {
			return row.Dir
		}
		first = cmp.Or(first, row.Dir)
	}
	return first
}

// listTranscripts lists the transcripts of every project folder that may belong to where.Dir or to a directory in it.
func listTranscripts(where harness.Installation) ([]string, error) {
	dir, err := filepath.EvalSymlinks(where.Dir)
	if err != nil {
		return nil, err
	}
	projects := filepath.Join(configDir(where.Env, dir), "projects")
	if _, err := os.Stat(projects); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(projects), folderPattern(dir)+"*/*.jsonl")
	// Older versions keep their sub-agents' transcripts in the same folder.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "agent-") })
	for i, path := range paths {
		paths[i] = filepath.Join(projects, path)
	}
	return paths, err
}

// folderPattern returns a glob for the name of dir's project folder. Claude Code replaces
// each UTF-16 code unit of the path that is not an ASCII letter or digit with a dash.
func folderPattern(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		r := rune(unit)
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) > maxFolderName {
		return string(name[:maxFolderName]) + "-*"
	}
	return string(name)
}

// Share copies the transcript, which is at projects/FOLDER/ID.jsonl.
func (adapter) Share(native harness.NativeSession, to harness.Installation) (harness.NativeSession, error) {
	from := filepath.Dir(filepath.Dir(filepath.Dir(native.Transcript)))
	path, err := home.CopyTranscript(native.Transcript, from, configDir(to.Env, to.Dir))
	return harness.NativeSession{ID: native.ID, Transcript: path}, err
}
