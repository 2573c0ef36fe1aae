// Package recall searches the records of tasks, and prepares their entries for a
// reader. Its indexes are kept in memory, and hold no text.
package recall

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/search"
	"github.com/stepseal/stepseal/handoff/view"
)

// DefaultLimit is how many entries a search returns unless it asks for another number.
const DefaultLimit = 10

// Source is one task's record.
type Source struct {
	Task contract.TaskID
	Log  *record.Log
}

// Query selects entries. The zero value selects the latest.
type Query struct {
	Words string
	Kind  string // one of [Kinds], or "" for all
	Limit int
	// WithStruck includes the entries that the user has struck. Only a person may see those.
	WithStruck bool
}

// Finder searches records. It indexes each when it is first searched, and after
// that only what is new. The zero value is ready, and it is safe for concurrent use.
type Finder struct {
	// mu guards the fields below, and is held while a record is indexed.
	// Lock order: only the mu of a log is taken while it is held.
	mu      sync.Mutex
	indexes map[contract.TaskID]*taskIndex
	seed    maphash.Seed
}

// Reset drops every index, and with them the words of the texts that they were made from.
func (f *Finder) Reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.indexes = nil
}

// Find returns the entries that match best, each cut to a snippet around the
// match. With no words it returns the latest entries, the newest first.
func (f *Finder) Find(q Query, sources ...Source) (view.Recalled, error) {
	words := search.Parse(q.Words)
	if err := q.check(words); err != nil {
		return view.Recalled{}, err
	}
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	if words.IsEmpty() {
		return latest(q, sources)
	}

	hits, err := f.rank(q, words, sources)
	if err != nil {
		return view.Recalled{}, err
	}
	var found view.Recalled
	hits, found.More = withoutRepeats(hits, q.Limit)
	for _, h := range hits {
		if err := q.addEntry(&found, *h.source, h.row.ID, words); err != nil {
			return view.Recalled{}, err
		}
	}
	return found, nil
}

// addEntry adds an excerpt of an entry to a result, unless the reader may not see it.
func (q Query) addEntry(found *view.Recalled, source Source, id record.ID, words search.Query) error {
	entry, isThere, err := read(source.Log, id)
	if isThere && (q.WithStruck || !entry.Struck) {
		found.Entries = append(found.Entries, excerpt(source.Task, entry, words, snippetBytes))
	}
	return err
}

func (q Query) check(words search.Query) error {
	switch {
	case q.Kind != "" && !slices.Contains(Kinds(), q.Kind):
		return fault.New(fault.Usage, "%q is not a kind of entry", q.Kind).Try("use one of %s", strings.Join(Kinds(), ", "))
	case q.Limit < 0:
		return fault.New(fault.Usage, "the limit must be above zero")
	case words.IsEmpty() && strings.TrimSpace(q.Words) != "":
		return fault.New(fault.Usage, "there is no letter or digit to search for").Try("give a word that stands near it")
	}
	return contract.CheckLength(q.Words)
}

// usersKinds is the name that selects all of the user's kinds at once.
const usersKinds = "user"

// Kinds lists the values of [Query.Kind].
func Kinds() []string {
	kinds := []string{usersKinds}
	for _, kind := range []record.Kind{
		record.Prompt, record.Refusal, record.Answer, record.Plan, record.Message,
		record.Reply, record.Notes, record.Summary, record.Todos, record.Command, record.Edit,
	} {
		kinds = append(kinds, string(kind))
	}
	return kinds
}

func (q Query) selectsKind(kind record.Kind) bool {
	return q.Kind == "" || q.Kind == string(kind) || q.Kind == usersKinds && kind.IsUsers()
}

// latest returns the newest entries that a query selects. It needs no index.
func latest(q Query, sources []Source) (view.Recalled, error) {
	var found view.Recalled
	for _, source := range sources {
		full := len(found.Entries) + q.Limit
		for _, heading := range slices.Backward(source.Log.Outline()) {
			switch {
			case !q.selectsKind(heading.Kind):
			case len(found.Entries) == full:
				found.More++
			default:
				if err := q.addEntry(&found, source, heading.ID, search.Query{}); err != nil {
					return view.Recalled{}, err
				}
			}
		}
	}

	if len(sources) > 1 {
		slices.SortStableFunc(found.Entries, func(a, b view.Entry) int { return b.At.Compare(a.At) })
		found.More += max(len(found.Entries)-q.Limit, 0)
		found.Entries = found.Entries[:min(len(found.Entries), q.Limit)]
	}
	return found, nil
}
