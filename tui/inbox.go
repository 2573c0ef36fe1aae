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

// inbox is the dialog that lists what waits for a person's decision. Below the list, it shows
// exactly what the selected item asks for. The selection is an item's id, and never moves by
// itself. If the item is withdrawn, nothing is selected. A key press therefore cannot approve an
// item that took its place before the user saw it.
type inbox struct {
	selectedID contract.ItemID
	patch      string // the selected item's diff, once it has loaded
	needsPatch bool   // the selected item has a diff that has not loaded

	lines     []string // the selected item's details, cached
	linesCols int      // the width that lines were drawn for
	linesFrom []string // the details that they were drawn from, which change when a proposed step is edited
}

func (*inbox) scope() keyScope { return inInbox }

func (*inbox) heading() (string, bool) { return "Inbox", true }

func (m *model) openInbox() {
	in := &inbox{}
	m.openLayer(in)
	in.selectAt(m, 0)
}

// refreshInbox selects the first item that arrives in an inbox that was opened while empty.
func (m *model) refreshInbox() {
	if in, ok := m.topLayer().(*inbox); ok && in.selectedID == 0 {
		in.selectAt(m, 0)
	}
}

// selectedIndex returns -1 if the selected item is no longer in the inbox.
func (in *inbox) selectedIndex(m *model) int {
	return slices.IndexFunc(m.board.Inbox, func(item view.Item) bool { return item.ID == in.selectedID })
}

func (in *inbox) selectedItem(m *model) *view.Item {
	if i := in.selectedIndex(m); i >= 0 {
		return &m.board.Inbox[i]
	}
	return nil
}

func (in *inbox) move(m *model, rows int) { in.selectAt(m, in.selectedIndex(m)+rows) }

// selectAt selects an item, and loads its diff if it has files.
func (in *inbox) selectAt(m *model, index int) {
	if len(m.board.Inbox) == 0 {
		return
	}
	item := m.board.Inbox[clampIndex(index, len(m.board.Inbox))]
	if item.ID == in.selectedID {
		return
	}
	*in = inbox{selectedID: item.ID, needsPatch: len(item.Files) > 0}
	if in.needsPatch {
		in.loadPatch(m)
	}
}

func (in *inbox) loadPatch(m *model) {
	id := in.selectedID
	sendRequest(m, jobBlocking, "Comparing", call(api.ItemDiff, id), func(patch string) {
		if in.selectedID == id {
			*in = inbox{selectedID: id, patch: patch}
		}
	})
}

// approve approves the selected item. If its diff has not been shown, it only tries again to load that.
func (in *inbox) approve(m *model) {
	if in.needsPatch {
		in.loadPatch(m)
		return
	}
	in.decide(m, api.DecideParams{Items: []contract.ItemID{in.selectedID}, Approve: true})
}

func (in *inbox) reject(m *model) {
	id := in.selectedID
	why := textField("Why", "", "optional")
	m.pushLayer(&form{
		title:  "Reject " + quoted(in.selectedItem(m).Summary),
		help:   "The agent is told your reason.",
		fields: []*field{why},
		save:   func() { in.decide(m, api.DecideParams{Items: []contract.ItemID{id}, Why: why.text()}) },
	})
}

// approveAll asks to approve the items that are listed now. It sends their ids, so an item that
// arrives while the confirmation is open is not approved.
func (in *inbox) approveAll(m *model) {
	params := api.DecideParams{Approve: true}
	var list []string
	for _, item := range m.board.Inbox {
		params.Items = append(params.Items, item.ID)
		list = append(list, strong.render(redact.Line(item.Summary)))
		list = append(list, hangIndent("   ", plainLines(strings.Join(item.Details, "\n")))...)
	}
	m.pushLayer(&confirmation{
		title:    "Approve all",
		text:     "Approve " + contract.Count(len(params.Items), "item") + "? Any check in them will run with your rights.",
		list:     list,
		yesLabel: "approve all",
		onYes:    func() { in.decide(m, params) },
	})
}

// decide sends a decision to the host. It then selects the item that follows, or closes the inbox
// if none is left.
func (in *inbox) decide(m *model, params api.DecideParams) {
	at := in.selectedIndex(m)
	subject := contract.Count(len(params.Items), "item")
	switch {
	case len(params.Steps) > 0:
		subject = contract.Count(len(params.Steps), "step")
	case len(params.Corrections) > 0:
		subject = "the checks that you chose"
	case len(params.Items) == 1 && at >= 0 && params.Items[0] == in.selectedID:
		subject = quoted(m.board.Inbox[at].Summary)
	}
	sendRequest(m, jobBlocking, "Deciding", call(api.Decide, params), func(d view.Decided) {
		m.board.Inbox = slices.DeleteFunc(slices.Clone(m.board.Inbox), func(item view.Item) bool {
			return slices.Contains(params.Items, item.ID)
		})
		m.openLayer(in) // This closes any form or confirmation above the inbox.
		if len(m.board.Inbox) == 0 {
			m.popLayer()
		}
		in.selectAt(m, at)

		switch {
		case len(d.Verdicts) > 0:
			m.onVerdict(d.Verdicts[len(d.Verdicts)-1])
		case params.Approve:
			m.showToast(good, "Approved "+subject+".")
		default:
			m.showToast(good, "Rejected "+subject+".")
		}
	})
}

func (in *inbox) openSelected(m *model) {
	item := in.selectedItem(m)
	patch := in.patch
	text := strings.Join(append(slices.Clone(item.Details), patch), "\n")
	render := func(cols int) []string { return itemLines(item, patch, cols) }
	m.pushLayer(&pager{title: quoted(item.Summary), text: text, render: render})
}

func (in *inbox) draw(m *model, cols, height int) dialogBody {
	items := m.board.Inbox
	if len(items) == 0 {
		return emptyListBody("Nothing waits for you.",
			"An agent's proposals come here, and so does a seal that needs a person: "+
				"for a change out of scope, an edit to a check or its tests, or a step with no check.", cols)
	}
	at := in.selectedIndex(m)
	rows := scrollWindow(len(items), at, listHeight(height), func(i int) []row {
		item := &items[i]
		line := justify(redact.Line(item.Summary), muted.render(formatTime(item.At, m.now())+" "+item.ID.String()), cols)
		return itemRows(i == at, nil, line)
	})
	if at < 0 {
		return listAboveDetails(rows, []string{muted.render("Choose an item with ↑ and ↓.")}, cols, height)
	}
	return listAboveDetails(rows, in.details(&items[at], cols), cols, height)
}

// details returns the selected item's details, and draws them again only if they or the width changed.
func (in *inbox) details(item *view.Item, cols int) []string {
	if in.linesCols != cols || !slices.Equal(in.linesFrom, item.Details) {
		in.linesFrom = item.Details
		in.lines = itemLines(item, in.patch, cols)
		if in.needsPatch {
			const notice = "Its diff has not loaded, so it cannot be approved here. y tries again."
			in.lines = append(warning.renderAll(wordWrap(notice, cols)), in.lines...)
		}
		in.linesCols = cols
	}
	return in.lines
}

func itemLines(item *view.Item, patch string, cols int) []string {
	origin := fmt.Sprintf("%s from %s · for %s", item.Kind, item.By, quoted(item.TaskTitle))
	if item.Kind == contract.ItemLesson {
		origin += " · approving keeps it for later tasks"
	} else if item.Step != 0 {
		origin = fmt.Sprintf("The seal of %s waits for this · for %s", item.Step, quoted(item.TaskTitle))
	}
	lines := append(strong.renderAll(wordWrap(item.Summary, cols)), muted.render(redact.Line(origin)))
	details := item.Details
	if patch != "" { // The diff names the files, and needs the room.
		details = slices.DeleteFunc(slices.Clone(details), func(detail string) bool { return strings.HasPrefix(detail, "file: ") })
	}
	if len(details) > 0 {
		lines = append(lines, "")
		lines = append(lines, hardWrap(strings.Join(details, "\n"), cols)...)
	}
	if patch != "" {
		lines = append(lines, "")
		lines = append(lines, patchLines(patch, cols)...)
	}
	return lines
}
