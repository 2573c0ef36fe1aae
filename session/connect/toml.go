package connect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
)

// tag ends the header of each of our tables. A pair of comments around them
// all would not do, since Codex puts tables of its own between ours.
const tag = " # stepseal connect"

const bom = "\uFEFF"

// trustKey is how Codex names a hook: by file and event, group, and place in the group.
var trustKey = regexp.MustCompile(`^(.*:)(\d+)(:\d+)$`)

// tables is our part of Codex's configuration: it returns the tables that are
// to follow a text.
type tables func(text string) ([]string, error)

// table is a header and its keys, as whole lines of a text.
type table struct {
	key        []string
	start, end int
	text       string
}

func (t table) under(key ...string) bool {
	return len(t.key) >= len(key) && slices.Equal(t.key[:len(key)], key)
}
func (t table) server() bool { return t.under("mcp_servers", harness.Server) }

// trusts returns the parts of a key that trusts a hook, or nil.
func (t table) trusts() []string {
	if len(t.key) != 3 || !t.under("hooks", "state") {
		return nil
	}
	return trustKey.FindStringSubmatch(t.key[2])
}

// split finds the tables of a valid text. Comments and blank lines after a
// table's last key are not part of it.
func split(text string) ([]table, error) {
	body := strings.TrimPrefix(text, bom)
	var all map[string]any
	if err := toml.Unmarshal([]byte(body), &all); err != nil {
		if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := mistake.Position()
			return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
		}
		return nil, err
	}
	var list []table
	var parser unstable.Parser
	for parser.Reset([]byte(body)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind != unstable.Table && node.Kind != unstable.ArrayTable {
			continue
		}
		var t table
		for key := node.Key(); key.Next(); {
			t.key = append(t.key, string(key.Node().Data))
			t.start = len(text) - len(body) + strings.LastIndexByte(body[:key.Node().Raw.Offset], '\n') + 1
		}
		list = append(list, t)
	}
	next := len(text)
	for i := range slices.Backward(list) {
		t := &list[i]
		at := t.start
		for line := range strings.Lines(text[t.start:next]) {
			at += len(line)
			if bare := strings.TrimSpace(line); bare != "" && bare[0] != '#' {
				t.end = at
			}
		}
		t.text = text[t.start:t.end]
		next = t.start
	}
	return list, parser.Error()
}

func newline(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// written returns our tables as they appear in a file like text.
func (ts tables) written(text string) ([]string, error) {
	list, err := ts(strings.TrimPrefix(text, bom))
	for i, t := range list {
		list[i] = strings.ReplaceAll(strings.Replace(t, "\n", tag+"\n", 1), "\n", newline(text))
	}
	return list, err
}

// present leaves out where each hook is trusted, which depends on the user's own hooks.
func (ts tables) present(text string) bool {
	list, err := ts.written(text)
	return err == nil && !slices.ContainsFunc(list, func(t string) bool {
		_, keys, _ := strings.Cut(t, "\n")
		return !strings.Contains(text, keys) || strings.HasPrefix(t, "[[") && !strings.Contains(text, t)
	})
}

func (ts tables) add(text string, r *receipt) (after, shown string, err error) {
	theirs, err := split(text)
	if err != nil {
		return "", "", err
	}
	if slices.ContainsFunc(theirs, table.server) {
		return "", "", taken("mcp_servers." + harness.Server)
	}
	list, err := ts.written(text)
	if err != nil {
		return "", "", err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		r.Ending = newline(text)
	}
	after = text + r.Ending
	for _, t := range list {
		header, _, _ := strings.Cut(t, tag)
		if own, _ := split(t); own[0].trusts() != nil && slices.ContainsFunc(theirs, func(t table) bool { return t.under(own[0].key...) }) {
			continue // The place holds the trust in a hook that is gone. Codex will ask about ours.
		}
		after += newline(text) + t
		if _, err := split(after); err != nil {
			return "", "", fault.New(fault.Conflict, "%s cannot be added, since the same key is written inline", header).
				Try("write that key as a table, and try again; nothing was changed")
		}
		shown += t
	}
	return after, shown, nil
}

func (tables) remove(text string, _ receipt) (after, shown string, err error) {
	list, err := split(text)
	if err != nil {
		return "", "", err
	}
	// `codex mcp add` writes all the servers again, without their comments.
	ourServer := slices.ContainsFunc(list, func(t table) bool { return t.server() && strings.Contains(t.text, serverMark) })
	ours := func(t table) bool {
		header, _, _ := strings.Cut(t.text, "\n")
		return strings.Contains(header, tag) || t.server() && ourServer
	}
	mine := slices.DeleteFunc(slices.Clone(list), func(t table) bool { return !ours(t) })
	for _, t := range slices.Backward(list) {
		if !ours(t) {
			text = text[:t.start] + t.renumbered(mine) + text[t.end:]
			continue
		}
		before := text[:t.start]
		if tight := strings.TrimSuffix(before, newline(text)); tight == "" || strings.HasSuffix(tight, "\n") {
			before = tight // The blank line above it is ours too.
		}
		text, shown = before+text[t.end:], t.text+shown
	}
	_, err = split(text)
	return text, shown, err
}

// renumbered keeps the trust in a hook that the user added after ours, which
// moves up a place when ours is removed.
func (t table) renumbered(removed []table) string {
	theirs := t.trusts()
	for _, r := range removed {
		if ours := r.trusts(); theirs != nil && ours != nil && ours[1] == theirs[1] {
			group, _ := strconv.Atoi(theirs[2])
			if gone, _ := strconv.Atoi(ours[2]); group > gone {
				return strings.Replace(t.text, theirs[0], theirs[1]+strconv.Itoa(group-1)+theirs[3], 1)
			}
		}
	}
	return t.text
}
