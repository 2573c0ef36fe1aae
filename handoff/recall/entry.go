package recall

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/search"
	"github.com/stepseal/stepseal/handoff/view"
)

const (
	// snippetBytes is about how much of an entry's text a search shows.
	snippetBytes = 400
	// listedBytes is about how much of an entry's text the list of the user's entries holds.
	listedBytes = 2000
	// aboutBytes is about how much is shown of a command or a question.
	aboutBytes = 200
)

// Whole returns an entry with nothing cut.
func Whole(task contract.TaskID, e record.Entry) view.Entry {
	if quotesTheRecord(&e) {
		e.Text = "(Its output quoted the record, and is not repeated.)"
	}
	e.Text = bodyOf(&e)
	return view.Entry{Entry: e, Task: task}
}

// UsersEntries lists what the user said, and whatever else they have pinned or struck, oldest first.
func UsersEntries(source Source, withStruck bool) ([]view.Entry, error) {
	var list []view.Entry
	err := source.Log.Scan(0, func(e record.Entry) error {
		if e.Struck && withStruck || !e.Struck && (e.Pinned || e.Kind.IsUsers()) {
			list = append(list, excerpt(source.Task, e, search.Query{}, listedBytes))
		}
		return nil
	})
	return list, err
}

// excerpt returns an entry with about size bytes of its text, from around the words.
func excerpt(task contract.TaskID, e record.Entry, words search.Query, size int) view.Entry {
	whole := Whole(task, e)
	cut := whole
	cut.Text = words.Snippet(whole.Text, size)
	cut.About = words.Snippet(whole.About, aboutBytes)
	cut.IsCut = cut.Text != whole.Text || cut.About != whole.About
	// The text stands for these lists, which have no bound.
	cut.Paths = nil
	cut.Todos = nil
	return cut
}

// bodyOf returns an entry's text, followed by a line for each of its files and to-dos.
func bodyOf(e *record.Entry) string {
	if len(e.Paths)+len(e.Todos) == 0 {
		return e.Text
	}
	lines := append([]string{e.Text}, e.Paths...)
	for _, todo := range e.Todos {
		box := "[ ] "
		if todo.Done {
			box = "[x] "
		}
		lines = append(lines, box+todo.Text)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
