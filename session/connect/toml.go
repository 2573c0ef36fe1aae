package connect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
)

// headerTag ends the header line of each of our tables. One pair of comments around
// all of them would not work, because Codex puts tables of its own between ours.
const headerTag = " # stepseal connect"

const bom = "\uFEFF"

// tomlEditor returns the tables that are to be appended to the text of Codex's configuration.
type tomlEditor func(text string) ([]string, error)

// table is a table's header and keys. It covers the whole lines from start to end in the file's text.
type table struct {
	key        []string
	start, end int
	text       string
}

func (t table) hasPrefix(key ...string) bool {
	return len(t.key) >= len(key) && slices.Equal(t.key[:len(key)], key)
}

func (t table) isStepsealServer() bool { return t.hasPrefix("mcp_servers", harness.MCPServerName) }

// trustKey is how Codex identifies a hook in a [hooks.state."FILE:EVENT:GROUP:HOOK"] table.
type trustKey struct {
	fileAndEvent string
	group        int    // the position of the hook's group among the event's groups
	hook         string // the position of the hook in its group
}

var trustKeyPattern = lazy.Regexp(`^(.*):(\d+):(\d+)$`)

func (k trustKey) String() string { return fmt.Sprintf("%s:%d:%s", k.fileAndEvent, k.group, k.hook) }

// trustKey returns false if the table is not a hook's trust record.
func (t table) trustKey() (trustKey, bool) {
	if len(t.key) != 3 || !t.hasPrefix("hooks", "state") {
		return trustKey{}, false
	}
	match := trustKeyPattern().FindStringSubmatch(t.key[2])
	if match == nil {
		return trustKey{}, false
	}
	group, err := strconv.Atoi(match[2])
	return trustKey{fileAndEvent: match[1], group: group, hook: match[3]}, err == nil
}

// validateTOML returns an error that begins with the number of the faulty line, if that is known.
func validateTOML(text string) error {
	var document map[string]any
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &document)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}

// parseTables validates text and finds its tables. Comments and blank lines after a
// table's last key are not part of the table.
func parseTables(text string) ([]table, error) {
	if err := validateTOML(text); err != nil {
		return nil, err
	}

	body := strings.TrimPrefix(text, bom)
	bomLength := len(text) - len(body)
	var tables []table
	var parser unstable.Parser
	parser.Reset([]byte(body))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.Table && node.Kind != unstable.ArrayTable {
			continue
		}
		var t table
		for key := node.Key(); key.Next(); {
			t.key = append(t.key, string(key.Node().Data))
			t.start = bomLength + strings.LastIndexByte(body[:key.Node().Raw.Offset], '\n') + 1
		}
		tables = append(tables, t)
	}
	if err := parser.Error(); err != nil {
		return nil, err
	}

	nextStart := len(text)
	for i := range slices.Backward(tables) {
		t := &tables[i]
		t.text = trimTrailingComments(text[t.start:nextStart])
		t.end = t.start + len(t.text)
		nextStart = t.start
	}
	return tables, nil
}

// trimTrailingComments removes the comment lines and blank lines at the end of text.
func trimTrailingComments(text string) string {
	offset := 0
	end := 0
	for line := range strings.Lines(text) {
		offset += len(line)
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed[0] != '#' {
			end = offset
		}
	}
	return text[:end]
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// render returns the text of each of our tables, with its tag and with the line endings of fileText.
func (e tomlEditor) render(fileText string) ([]string, error) {
	tables, err := e(strings.TrimPrefix(fileText, bom))
	if err != nil {
		return nil, err
	}
	for i, text := range tables {
		tagged := strings.Replace(text, "\n", headerTag+"\n", 1)
		tables[i] = strings.ReplaceAll(tagged, "\n", newlineOf(fileText))
	}
	return tables, nil
}

// isUpToDate compares the headers of hook tables only. The header of a trust record depends
// on how many hooks the user has, and Codex may rewrite the server's header without our tag.
func (e tomlEditor) isUpToDate(text string) bool {
	ours, err := e.render(text)
	if err != nil {
		return false
	}
	for _, wanted := range ours {
		isHookTable := strings.HasPrefix(wanted, "[[")
		if !isHookTable {
			_, wanted, _ = strings.Cut(wanted, "\n")
		}
		if !strings.Contains(text, wanted) {
			return false
		}
	}
	return true
}

func (e tomlEditor) add(text string, r *receipt) (after, summary string, err error) {
	existing, err := parseTables(text)
	if err != nil {
		return "", "", err
	}
	if slices.ContainsFunc(existing, table.isStepsealServer) {
		return "", "", nameTakenError("mcp_servers." + harness.MCPServerName)
	}
	ours, err := e.render(text)
	if err != nil {
		return "", "", err
	}

	if text != "" && !strings.HasSuffix(text, "\n") {
		r.Suffix = newlineOf(text)
	}
	after = text + r.Suffix
	for _, tableText := range ours {
		if isTrustKeyTaken(tableText, existing) {
			continue // The record there trusts a hook that was removed. Codex will ask the user about ours.
		}
		after += newlineOf(text) + tableText
		if validateTOML(after) != nil {
			header, _, _ := strings.Cut(tableText, headerTag)
			return "", "", fault.New(fault.Conflict, "%s cannot be added, since the same key is written inline", header).
				Try("write that key as a table, and try again; nothing was changed")
		}
		summary += tableText
	}
	return after, summary, nil
}

// isTrustKeyTaken reports whether tableText is a trust record whose key one of the existing tables already has.
func isTrustKeyTaken(tableText string, existing []table) bool {
	parsed, err := parseTables(tableText)
	if err != nil {
		return false // The caller validates the table when it adds it.
	}
	_, isTrustRecord := parsed[0].trustKey()
	return isTrustRecord && slices.ContainsFunc(existing, func(t table) bool { return t.hasPrefix(parsed[0].key...) })
}

func (tomlEditor) remove(text string, _ receipt) (after, summary string, err error) {
	tables, err := parseTables(text)
	if err != nil {
		return "", "", err
	}
	// `codex mcp add` rewrites all the servers without their comments, so our server may have lost its tag.
	hasOurServer := slices.ContainsFunc(tables, func(t table) bool {
		return t.isStepsealServer() && strings.Contains(t.text, serverMarker)
	})
	isOurs := func(t table) bool {
		header, _, _ := strings.Cut(t.text, "\n")
		return strings.Contains(header, headerTag) || (hasOurServer && t.isStepsealServer())
	}
	removed := slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return !isOurs(t) })

	// Editing from the end keeps the offsets of the earlier tables valid.
	for _, t := range slices.Backward(tables) {
		if !isOurs(t) {
			text = text[:t.start] + t.renumbered(removed) + text[t.end:]
			continue
		}
		before := text[:t.start]
		withoutBlankLine := strings.TrimSuffix(before, newlineOf(text))
		if withoutBlankLine == "" || strings.HasSuffix(withoutBlankLine, "\n") {
			before = withoutBlankLine // We added the blank line above the table too.
		}
		text = before + text[t.end:]
		summary = t.text + summary
	}
	if err := validateTOML(text); err != nil {
		return "", "", err
	}
	return text, summary, nil
}

// renumbered returns the table's text. If the table trusts a hook that the user added after
// one of ours, it lowers the group number, because that hook moves up when ours is removed.
func (t table) renumbered(removed []table) string {
	key, ok := t.trustKey()
	if !ok {
		return t.text
	}
	for _, r := range removed {
		ours, ok := r.trustKey()
		if ok && ours.fileAndEvent == key.fileAndEvent && ours.group < key.group {
			key.group--
			return strings.Replace(t.text, t.key[2], key.String(), 1)
		}
	}
	return t.text
}
