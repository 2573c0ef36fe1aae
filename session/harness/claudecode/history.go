package claudecode

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

const (
	// queued is the type of attachment that holds a prompt typed during a turn.
	queued = "queued_command"
	// maxFolderName is where Claude Code cuts a project folder's name, and adds a hash.
	maxFolderName = 200
)

// Conversations checks each transcript's directory, since two can share a folder.
func (adapter) Conversations(ctx context.Context, where harness.Where) ([]harness.Conversation, error) {
	transcripts, err := transcripts(where)
	var list []harness.Conversation
	for _, path := range transcripts {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for dir, opening := range prompts(path) {
			if info, err := os.Stat(path); err == nil && userfile.Same(dir, where.Dir) {
				native := harness.Native{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Transcript: path}
				list = append(list, harness.Conversation{Native: native, Updated: info.ModTime(), Opening: opening})
			}
			break
		}
	}
	return list, err
}

func transcripts(where harness.Where) ([]string, error) {
	dir, err := filepath.EvalSymlinks(where.Dir)
	if err != nil {
		return nil, err
	}
	projects := filepath.Join(configDir(where.Env, dir), "projects")
	if _, err := os.Stat(projects); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(projects), folderPattern(dir)+"/*.jsonl")
	for i, path := range paths {
		paths[i] = filepath.Join(projects, path)
	}
	return paths, err
}

// folderPattern matches the name that Claude Code makes of a directory's path.
func folderPattern(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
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

func (a adapter) Replay(ctx context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	var texts []string
	for _, text := range prompts(native.Transcript) {
		texts = append(texts, text)
	}
	return texts, a.Recall(native), ctx.Err()
}

// prompts yields what the user typed, each with the directory that it was typed in.
func prompts(transcript string) iter.Seq2[string, string] {
	return func(yield func(dir, text string) bool) {
		for row := range jsonl.All[row](transcript, userMark, queued) {
			if text := row.prompt(); text != "" && !yield(row.Dir, text) {
				return
			}
		}
	}
}

// expandedCommand is how a slash command that prompts the model is recorded.
// One that Claude Code runs by itself has its name first.
var expandedCommand = regexp.MustCompile(
	`(?s)^<command-message>.*?</command-message>\s*<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?`)

// prompt is empty for the many rows that only pass for the user's.
func (r row) prompt() string {
	said := r.Message.Content
	from := r.provenance
	if r.Attachment.Type == queued {
		said = r.Attachment.Prompt
		from = r.Attachment.provenance
	} else if r.Type != "user" {
		return ""
	}
	if r.SubAgent || r.Summary || from.Meta || from.Origin.Kind != "" && from.Origin.Kind != "human" {
		return ""
	}
	var texts []string
	for _, b := range said {
		if m := expandedCommand.FindStringSubmatch(b.Text); m != nil {
			texts = append(texts, m[1]+" "+m[2])
		} else if b.Type == "text" && !hooks.Synthetic(b.Text) && !strings.HasPrefix(b.Text, "[Request interrupted") {
			texts = append(texts, b.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}
