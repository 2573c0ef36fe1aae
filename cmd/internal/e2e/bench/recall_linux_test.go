package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

// inventedText returns a function that writes texts whose words are as unevenly common as those of real text.
func inventedText() func(words int) string {
	const vocabulary = 50_000
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, vocabulary)
	return func(words int) string {
		var text strings.Builder
		for range words {
			fmt.Fprintf(&text, "word%d ", ranks.Uint64())
		}
		return text.String()
	}
}

func BenchmarkRecall(b *testing.B) {
	const turns = 10_000
	w := newProject(b, 100)
	claude := fakeagent.Install(b, w)
	text := inventedText()
	messages := []string{"Never edit db/migrations by hand", "Understood."}
	for range turns - 1 {
		messages = append(messages, text(30), text(200))
	}
	w.Must("adopt", claude.WritePastConversation(messages...))
	if found := rig.JSON[[]view.Entry](w, "recall", "migration"); len(found) != 1 || found[0].ID != 1 {
		b.Fatalf("the first prompt is not found: %+v", found)
	}

	ms := medians(41, 0,
		command(w, "task", "list"),
		command(w, "recall", "migration"),
		command(w, "recall", "word1", "word2", "word30", "word400"),
		command(w, "recall"),
	)
	report(b, "list-ms", ms[0])
	atMost(b, "recall of a rare word, x task list", ms[1]/ms[0], 3)
	atMost(b, "recall of common words, x task list", ms[2]/ms[0], 3)
	atMost(b, "recall with no words, x task list", ms[3]/ms[0], 3)

	w.Must("session", "stop")
	cold := command(w, "recall", "migration")
	cold.prepare = func() { w.Must("host", "stop") }
	report(b, "cold-ms", medians(3, 0, cold)[0])
}
