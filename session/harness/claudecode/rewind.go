package claudecode

import (
	"hash/fnv"
	"slices"

	"github.com/stepseal/stepseal/session/harness/internal/entry"
)

// maxTurns is how many prompts back a rewind is noticed.
const maxTurns = 200

// branches notices when the user rewinds the conversation. Each row names its parent.
// Claude Code keeps the rows that were taken back, and attaches the next prompt to the
// same parent as the first of them.
type branches struct {
	Turns []turn `json:"turns,omitempty"`
	// Fork is the turn whose parent has gained another child, and Tip is the last row on
	// that new branch. It is a rewind only if a prompt follows on that branch.
	Fork *turn  `json:"fork,omitempty"`
	Tip  uint64 `json:"tip,omitempty"`
	// IsLinked says that some row has had a parent.
	IsLinked bool `json:"linked,omitempty"`
}

// turn is a prompt that the user may rewind to. The ids are hashed, to keep the cursor short.
type turn struct {
	ID     uint64 `json:"i"`
	Parent uint64 `json:"p"`
	Offset int64  `json:"o"`
}

// follow must see every row.
func (b *branches) follow(row *row) {
	if row.ID == "" {
		return
	}
	if b.Fork == nil || parentHash(row) != b.Tip {
		b.Fork = b.siblingOf(row)
	}
	b.Tip = idHash(row)
	b.IsLinked = b.IsLinked || hasParent(row)
}

// siblingOf returns the earlier turn that has the same parent as a row, if there is one.
func (b *branches) siblingOf(row *row) *turn {
	// Only these can come between a rewind and its prompt. Others branch when tools run side by side.
	canOpenTurn := row.Type == "system" || row.Type == "attachment" || (row.Type == "user" && !row.hasResults() && !row.IsSummary)
	// Rows of many kinds have no parent. Only a prompt shows that the user went back to the start.
	isRestart := string(row.Parent) == "null" && b.IsLinked && row.Type == "user" && !row.IsMeta
	if !canOpenTurn || (!hasParent(row) && !isRestart) {
		return nil
	}
	parent := parentHash(row)
	i := slices.IndexFunc(b.Turns, func(t turn) bool { return t.Parent == parent })
	if i < 0 || b.Turns[i].ID == idHash(row) { // A resumed session may write a row again.
		return nil
	}
	return new(b.Turns[i])
}

// beginTurn notes a prompt. If the user rewound to type it, it returns the offset of the first row that they took back.
func (b *branches) beginTurn(row *row) (rewoundFrom int64, isRewind bool) {
	if b.Fork != nil {
		rewoundFrom, isRewind = b.Fork.Offset, true
		b.Turns = slices.DeleteFunc(b.Turns, func(t turn) bool { return t.Offset >= rewoundFrom })
		b.Fork = nil
	}
	id := idHash(row)
	if len(row.Parent) > 0 && !slices.ContainsFunc(b.Turns, func(t turn) bool { return t.ID == id }) {
		b.Turns = entry.AppendBounded(b.Turns, turn{ID: id, Parent: parentHash(row), Offset: row.offset}, maxTurns)
	}
	return rewoundFrom, isRewind
}

func hasParent(row *row) bool { return len(row.Parent) > 0 && row.Parent[0] == '"' }

func idHash(row *row) uint64 { return hashOf([]byte(`"` + row.ID + `"`)) }

// parentHash gives the roots of one session the same parent.
func parentHash(row *row) uint64 {
	if hasParent(row) {
		return hashOf(row.Parent)
	}
	return hashOf([]byte(row.Session))
}

func hashOf(data []byte) uint64 {
	h := fnv.New64a()
	h.Write(data)
	return h.Sum64()
}
