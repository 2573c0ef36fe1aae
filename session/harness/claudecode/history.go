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
	"unicode"
	"unicode/utf16"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

const (
	// queuedAttachment is the type of attachment that holds a prompt typed during a turn.
	queuedAttachment = "queued_command"
	// maxFolderName is the length at which Claude Code cuts a project folder's name and appends a hash.
	maxFolderName = 200
)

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
		if c, ok := readConversation(path, where.Dir); ok {
			list = append(list, c)
		}
	}
	return list, nil
}

// readConversation describes a transcript if its first prompt was typed in dir.
// The check is needed because two directories can map to the same project folder.
func readConversation(path, dir string) (harness.Conversation, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return harness.Conversation{}, false
	}
	for promptDir, prompt := range userPrompts(path) {
		native := harness.NativeSession{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Transcript: path}
		return harness.Conversation{Native: native, Updated: info.ModTime(), FirstPrompt: prompt}, userfile.SameFile(promptDir, dir)
	}
	return harness.Conversation{}, false
}

func listTranscripts(where harness.Installation) ([]string, error) {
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

func (a adapter) Replay(ctx context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	var texts []string
	for _, text := range userPrompts(native.Transcript) {
		texts = append(texts, text)
	}
	return texts, a.Recall(native), ctx.Err()
}

// userPrompts yields each prompt that the user typed, with the directory that it was typed in.
func userPrompts(transcript string) iter.Seq2[string, string] {
	return func(yield func(dir, text string) bool) {
		for row := range jsonl.All[row](transcript, userMarker, queuedAttachment) {
			if text := row.prompt(); text != "" && !yield(row.Dir, text) {
				return
			}
		}
	}
}

// expandedCommand matches the record of a slash command that prompts the model. It does
// not match a command that Claude Code runs by itself, whose record has the name first.
var expandedCommand = regexp.MustCompile(
	`(?s)^<command-message>.*?</command-message>\s*<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?`)

// prompt returns what the user typed in this row. It returns "" for the many
// rows that have the user's role but were written by Claude Code or a tool.
func (r row) prompt() string {
	blocks := r.Message.Content
	author := r.authorship
	if r.Attachment.Type == queuedAttachment {
		blocks = r.Attachment.Prompt
		author = r.Attachment.authorship
	} else if r.Type != "user" {
		return ""
	}
	isHuman := author.Origin.Kind == "" || author.Origin.Kind == "human"
	if r.IsSubAgent || r.IsSummary || author.IsMeta || !isHuman {
		return ""
	}

	var texts []string
	for _, b := range blocks {
		if m := expandedCommand.FindStringSubmatch(b.Text); m != nil {
			texts = append(texts, m[1]+" "+m[2])
		} else if b.Type == "text" && !hooks.IsSynthetic(b.Text) && !strings.HasPrefix(b.Text, "[Request interrupted") {
			texts = append(texts, b.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}
