package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// inbox lists what waits for a person, over exactly what the selected item asks.
//
// The selection is an id and never moves by itself. If its item is withdrawn,
// nothing is selected, so a key cannot approve what took its place unseen.
type inbox struct {
	id    contract.ItemID
	patch string // of the selected item, once it has come

	lines []string // its details, as drawn for width
	width int
}

func (*inbox) scope() scope { return inInbox }

func (*inbox) heading() (string, bool) { return "Inbox", true }

func (m *model) openInbox() {
	in := &inbox{}
	m.open(in)
	in.choose(m, 0)
}

// refreshInbox selects the first item to reach an inbox that was opened empty.
func (m *model) refreshInbox() {
	if in, ok := m.top().(*inbox); ok && in.id == 0 {
		in.choose(m, 0)
	}
}

func (in *inbox) index(m *model) int {
	return slices.IndexFunc(m.board.Inbox, func(it view.Item) bool { return it.ID == in.id })
}

func (in *inbox) item(m *model) *view.Item {
	if i := in.index(m); i >= 0 {
		return &m.board.Inbox[i]
	}
	return nil
}

func (in *inbox) move(m *model, rows int) { in.choose(m, in.index(m)+rows) }

func (in *inbox) choose(m *model, at int) {
	if len(m.board.Inbox) == 0 {
		return
	}
	it := m.board.Inbox[clamp(at, len(m.board.Inbox))]
	if it.ID == in.id {
		return
	}
	*in = inbox{id: it.ID}
	if len(it.Files) > 0 {
		ask(m, holding, "Comparing", call(api.ItemDiff, it.ID), func(patch string) { *in = inbox{id: it.ID, patch: patch} })
	}
}

func (in *inbox) approve(m *model) {
	in.decide(m, api.DecideParams{Items: []contract.ItemID{in.id}, Approve: true})
}

func (in *inbox) reject(m *model) {
	id := in.id
	why := textField("Why", "", "optional")
	m.push(&form{
		title:  "Reject " + id.String(),
		about:  "The agent is told your reason.",
		fields: []*field{why},
		save:   func() { in.decide(m, api.DecideParams{Items: []contract.ItemID{id}, Why: why.text()}) },
	})
}

// approveAll names the items, so that one which arrives meanwhile is not among them.
func (in *inbox) approveAll(m *model) {
	params := api.DecideParams{Approve: true}
	var list []string
	for _, it := range m.board.Inbox {
		params.Items = append(params.Items, it.ID)
		list = append(list, muted.of(it.ID.String())+" "+strong.of(redact.Line(it.Summary)))
		list = append(list, hang("   ", plainLines(strings.Join(it.Details, "\n")))...)
	}
	m.push(&confirmation{
		title: "Approve all",
		text:  "Approve " + contract.Count(len(params.Items), "item") + "? Any check in them will run with your rights.",
		list:  list,
		verb:  "approve all",
		then:  func() { in.decide(m, params) },
	})
}

func (in *inbox) decide(m *model, params api.DecideParams) {
	at := in.index(m)
	ask(m, holding, "Deciding", call(api.Decide, params), func(d view.Decided) {
		m.board.Inbox = slices.DeleteFunc(slices.Clone(m.board.Inbox), func(it view.Item) bool {
			return slices.Contains(params.Items, it.ID)
		})
		m.open(in)
		if len(m.board.Inbox) == 0 {
			m.back()
		}
		in.choose(m, at)
		switch {
		case len(d.Verdicts) > 0:
			m.onVerdict(d.Verdicts[len(d.Verdicts)-1])
		case params.Approve:
			m.tell(good, "Approved "+contract.Join(params.Items)+".")
		default:
			m.tell(good, "Rejected "+contract.Join(params.Items)+".")
		}
	})
}

func (in *inbox) read(m *model) {
	it := in.item(m)
	patch := in.patch
	text := strings.Join(append(slices.Clone(it.Details), patch), "\n")
	m.push(&pager{title: it.ID.String(), text: text, render: func(w int) []string { return itemLines(it, patch, w) }})
}

func (in *inbox) draw(m *model, w, h int) sheet {
	items := m.board.Inbox
	if len(items) == 0 {
		return emptySheet("Nothing waits for you.",
			"An agent's proposals come here, and so does a seal that needs a person: "+
				"for a change out of scope, an edit to a check, or a step with no check.", w)
	}
	at := in.index(m)
	rows := window(len(items), at, max(h/3, 2), func(i int) []row {
		it := &items[i]
		line := spread(muted.of(it.ID.String())+" "+redact.Line(it.Summary), muted.of(clock(it.At, m.now())), w)
		return itemRows(i == at, nil, line)
	})
	if at < 0 {
		return overDetails(rows, []string{muted.of("Choose an item with ↑ and ↓.")}, w, h)
	}
	return overDetails(rows, in.details(&items[at], w), w, h)
}

// details draws what the selected item asks.
func (in *inbox) details(it *view.Item, w int) []string {
	if in.width != w {
		in.lines = itemLines(it, in.patch, w)
		in.width = w
	}
	return in.lines
}

func itemLines(it *view.Item, patch string, w int) []string {
	origin := fmt.Sprintf("%s from %s · task %s", it.Kind, it.By, it.Task)
	if it.Kind == contract.ItemLesson {
		origin += " · approving keeps it for later tasks"
	} else if it.Step != 0 {
		origin = fmt.Sprintf("The seal of %s waits for this · task %s", it.Step, it.Task)
	}
	lines := append(strong.each(wrap(it.Summary, w)), muted.of(redact.Line(origin)))
	if len(it.Details) > 0 {
		lines = append(append(lines, ""), fold(strings.Join(it.Details, "\n"), w)...)
	}
	if patch != "" {
		lines = append(append(lines, ""), patchLines(patch, w)...)
	}
	return lines
}
