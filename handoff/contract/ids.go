package contract

import (
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// IDKind is the type of record that an [ID] identifies.
type IDKind interface {
	letterAndNoun() (letter, noun string)
}

// ID is a short id, written as a letter for its kind and a number from 1. Zero
// means no id.
type ID[K IDKind] int

// Task and inbox ids are unique in a repository. The others are unique in a task.
type (
	// TaskID is t1, t2, ...
	TaskID = ID[taskKind]
	// StepID is s1, s2, ...
	StepID = ID[stepKind]
	// RequirementID is r1, r2, ...
	RequirementID = ID[requirementKind]
	// NoteID is n1, n2, ...
	NoteID = ID[noteKind]
	// ItemID is i1, i2, ...
	ItemID = ID[itemKind]
	// CheckpointID is c1, c2, ...
	CheckpointID = ID[checkpointKind]
	// EvidenceID is e1, e2, ...
	EvidenceID = ID[evidenceKind]
	// TicketID is k1, k2, ...
	TicketID = ID[ticketKind]
)

type (
	taskKind        struct{}
	stepKind        struct{}
	requirementKind struct{}
	noteKind        struct{}
	itemKind        struct{}
	checkpointKind  struct{}
	evidenceKind    struct{}
	ticketKind      struct{}
)

func (taskKind) letterAndNoun() (string, string)        { return "t", "task" }
func (stepKind) letterAndNoun() (string, string)        { return "s", "step" }
func (requirementKind) letterAndNoun() (string, string) { return "r", "requirement" }
func (noteKind) letterAndNoun() (string, string)        { return "n", "note" }
func (itemKind) letterAndNoun() (string, string)        { return "i", "inbox" }
func (checkpointKind) letterAndNoun() (string, string)  { return "c", "checkpoint" }
func (evidenceKind) letterAndNoun() (string, string)    { return "e", "evidence" }
func (ticketKind) letterAndNoun() (string, string)      { return "k", "ticket" }

func (id ID[K]) String() string {
	if id == 0 {
		return ""
	}
	var kind K
	letter, _ := kind.letterAndNoun()
	return letter + strconv.Itoa(int(id))
}

// Set reads an id as people type it: s1, S1 and 1 are the same step.
func (id *ID[K]) Set(text string) error {
	var kind K
	letter, noun := kind.letterAndNoun()
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), letter)
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || n == 0 {
		return fault.New(fault.Usage, "%q is not a valid %s id", text, noun).Try("%s ids look like %s1", noun, letter)
	}
	*id = ID[K](n)
	return nil
}

// Type names the id in a flag's help.
func (ID[K]) Type() string { return "id" }

// MarshalText writes the id with its letter.
func (id ID[K]) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads an id. Empty text gives zero.
func (id *ID[K]) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*id = 0
		return nil
	}
	return id.Set(string(text))
}

// Join separates ids or paths with commas, for use in a sentence.
func Join[T interface{ String() string }](list []T) string {
	words := make([]string, len(list))
	for i, v := range list {
		words[i] = v.String()
	}
	return strings.Join(words, ", ")
}
