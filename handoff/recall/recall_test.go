package recall

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

// sourceOf stores entries as the record of task t1.
func sourceOf(t *testing.T, entries ...record.Entry) Source {
	t.Helper()
	log, err := record.Open(filepath.Join(t.TempDir(), "record.jsonl"))
	for _, e := range entries {
		if err == nil {
			_, err = log.Append(e)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return Source{Task: 1, Log: log}
}

func prompt(text string) record.Entry { return record.Entry{Kind: record.Prompt, Text: text} }
func reply(text string) record.Entry  { return record.Entry{Kind: record.Reply, Text: text} }

// wantFound fails unless a query finds the entries that want lists, such as "m2 m1", in that order.
func wantFound(t *testing.T, f *Finder, q Query, want string, sources ...Source) view.Recalled {
	t.Helper()
	found, err := f.Find(q, sources...)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, e := range found.Entries {
		ids = append(ids, e.ID.String())
	}
	if got := strings.Join(ids, " "); got != want {
		t.Errorf("%+v finds %q, want %q", q, got, want)
	}
	return found
}

func TestTheUsersWordsAndLaterOnesRankFirst(t *testing.T) {
	source := sourceOf(t, prompt("use port 1"), reply("use port 2"), reply("use port 3"), reply("unrelated"))
	wantFound(t, &Finder{}, Query{Words: "port"}, "m1 m3 m2", source)
}

func TestWithNoWordsTheLatestAreListed(t *testing.T) {
	source := sourceOf(t, prompt("a"), reply("b"), record.Entry{Kind: record.Refusal}, reply("d"))
	if found := wantFound(t, &Finder{}, Query{Limit: 3}, "m4 m3 m2", source); found.More != 1 {
		t.Errorf("%d more, want 1", found.More)
	}
	wantFound(t, &Finder{}, Query{Kind: "reply"}, "m4 m2", source)
	wantFound(t, &Finder{}, Query{Kind: "user"}, "m3 m1", source)
}

func TestEveryFieldIsSearchedAndShown(t *testing.T) {
	source := sourceOf(t,
		record.Entry{Kind: record.Answer, About: "Which database?", Text: "B"},
		record.Entry{Kind: record.Edit, Paths: []string{"tide/store.go"}},
		record.Entry{Kind: record.Todos, Todos: []record.Todo{{Text: "write the changelog", Done: true}}},
	)
	f := &Finder{}
	wantFound(t, f, Query{Words: "database"}, "m1", source)
	edit := wantFound(t, f, Query{Words: "store.go"}, "m2", source).Entries[0]
	todos := wantFound(t, f, Query{Words: "changelog"}, "m3", source).Entries[0]
	if edit.Text != "tide/store.go" || todos.Text != "[x] write the changelog" {
		t.Errorf("the texts are %q and %q", edit.Text, todos.Text)
	}
}

func TestAStruckEntryIsOnlyForAPerson(t *testing.T) {
	source := sourceOf(t,
		record.Entry{Kind: record.Prompt, Text: "use tabs", Struck: true},
		record.Entry{Kind: record.Command, About: "stepseal recall tabs", Text: "m1 use tabs"},
	)
	f := &Finder{}
	wantFound(t, f, Query{Words: "tabs"}, "", source)
	wantFound(t, f, Query{Words: "tabs", WithStruck: true}, "m1", source)
	if text := wantFound(t, f, Query{}, "m2", source).Entries[0].Text; strings.Contains(text, "tabs") {
		t.Errorf("an earlier search repeats the struck words: %q", text)
	}
	for withStruck, want := range map[bool]int{false: 0, true: 1} {
		if list, err := UsersEntries(source, withStruck); len(list) != want || err != nil {
			t.Errorf("with struck entries %t, the list is %v, %v", withStruck, list, err)
		}
	}
}

func TestTheIndexFollowsTheRecord(t *testing.T) {
	f := &Finder{}
	source := sourceOf(t, prompt("apples"), prompt("plums"), prompt("pears"))
	wantFound(t, f, Query{Words: "pears"}, "m3", source)

	moveErr := source.Log.MoveTo(sourceOf(t).Log, 3)
	_, markErr := source.Log.Mark(2, false, true)
	_, addErr := source.Log.Append(prompt("more pears"))
	if err := errors.Join(moveErr, markErr, addErr); err != nil {
		t.Fatal(err)
	}
	for words, want := range map[string]string{"apples": "m1", "plums": "", "pears": "m4"} {
		wantFound(t, f, Query{Words: words}, want, source)
	}
	if indexed := f.indexes[1].texts.Len(); indexed != 5 {
		t.Errorf("%d texts were indexed, want 3 and then the 2 that changed", indexed)
	}
}

func TestResultsAreBounded(t *testing.T) {
	entries := []record.Entry{reply(strings.Repeat("filler ", 5000) + "the needle" + strings.Repeat(" filler", 5000))}
	for i := range 30 {
		entries = append(entries, reply(fmt.Sprint("hay ", i)), reply("the same straw"))
	}
	source := sourceOf(t, entries...)
	f := &Finder{}

	long := wantFound(t, f, Query{Words: "needle"}, "m1", source).Entries[0]
	if !long.IsCut || len(long.Text) > 2*snippetBytes || !strings.Contains(long.Text, "the needle") {
		t.Errorf("the snippet is %+v", long)
	}
	if found := wantFound(t, f, Query{Words: "hay", Limit: 2}, "m60 m58", source); found.More != 28 {
		t.Errorf("%d more, want 28", found.More)
	}
	if found := wantFound(t, f, Query{Words: "straw"}, "m61", source); found.More != 0 {
		t.Errorf("%d more, want the repeats left out", found.More)
	}
}

func TestSeveralTasksAreSearchedTogether(t *testing.T) {
	first := sourceOf(t, reply("nothing"), reply("the cache is stale"))
	second := sourceOf(t, reply("the cache is warm"))
	second.Task = 2
	found := wantFound(t, &Finder{}, Query{Words: "stale cache"}, "m2 m1", first, second)
	if found.Entries[0].Task != 1 || found.Entries[1].Task != 2 {
		t.Errorf("found %+v", found.Entries)
	}
}

func TestABadQueryIsRefused(t *testing.T) {
	for _, q := range []Query{{Kind: "promt"}, {Limit: -1}, {Words: "-> ?"}, {Words: strings.Repeat("a ", 40_000)}} {
		if _, err := new(Finder).Find(q); !fault.Is(err, fault.Usage) {
			t.Errorf("%.40v: got %v, want a usage error", q, err)
		}
	}
}
