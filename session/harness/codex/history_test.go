package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestOnlyTheUsersConversationsInTheDirectoryAreListed(t *testing.T) {
	here := t.TempDir()
	home := t.TempDir()
	where := harness.Installation{Dir: here, Env: []string{"HOME=" + home}}
	if list, err := (adapter{}).Conversations(t.Context(), where); err != nil || len(list) > 0 {
		t.Errorf("before its first run: %v, %v", list, err)
	}

	itemRow := func(kind, text string) string {
		return fmt.Sprintf(`{"payload":{"type":"item_completed","item":{"type":%q,"content":[{"text":%q}]}}}`, kind, text)
	}
	rollout := func(id, dir, source string, rows ...string) harness.NativeSession {
		head := fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"cwd":%q,"source":%s}}`, id, dir, source)
		path := filepath.Join(home, ".codex/sessions/2026/01/02/rollout-"+id+".jsonl")
		return harness.NativeSession{ID: id, Transcript: writeLines(t, path, append([]string{head}, rows...)...)}
	}
	mine := rollout("mine", here, `"cli"`, itemRow(promptItem, "First"), itemRow(messageItem, "What is a UserMessage?"),
		itemRow(promptItem, "<turn_aborted>By the user</turn_aborted>"), itemRow(promptItem, "Second"), itemRow(messageItem, "Done."))
	rollout("elsewhere", home, `"cli"`, itemRow(promptItem, "Other"))
	rollout("child", here, `{"subagent":"review"}`, itemRow(promptItem, "Delegated"))
	rollout("silent", here, `"cli"`)

	list, err := adapter{}.Conversations(t.Context(), where)
	if err != nil || len(list) != 1 || list[0].Native != mine || list[0].FirstPrompt != "First" {
		t.Errorf("got %+v, %v", list, err)
	}
	prompts, memory, err := adapter{}.Replay(t.Context(), where, mine)
	if err != nil || !slices.Equal(prompts, []string{"First", "Second"}) || memory.LastMessage != "Done." {
		t.Errorf("got %q, %+v, %v", prompts, memory, err)
	}
}
