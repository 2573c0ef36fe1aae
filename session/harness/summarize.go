package harness

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/record"
)

// Summarize reads a whole transcript. It returns the user's prompts and the agent's latest activity.
func Summarize(reader TranscriptReader, native NativeSession) (prompts []string, memory RecentActivity, err error) {
	var entries []record.Entry
	read, err := reader.ReadTranscript(native, "", func(e record.Entry) error {
		if e.Kind == record.Command {
			e.Text = ""
		}
		entries = append(entries, e)
		return nil
	})
	for _, e := range entries {
		switch {
		case slices.Contains(read.Rewound, e.Key):
		case e.Kind == record.Prompt, e.Kind == record.Plan && e.Approved:
			prompts = append(prompts, e.Text)
		case e.Kind == record.Reply:
			memory.LastMessage = e.Text
		case e.Kind == record.Command && e.Exit != nil:
			memory.RecordCommand(e.About, *e.Exit)
		case e.Kind == record.Todos:
			memory.Todos = nil
			for _, todo := range e.Todos {
				memory.Todos = append(memory.Todos, Todo(todo))
			}
		}
	}
	return prompts, memory, err
}
