package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// workChoices are the things that a switch can do with unverified work. The first is the default.
var workChoices = [...]struct{ name, effect string }{
	{api.Carry, "It stays in the tree, labelled as unverified."},
	{api.VerifyFirst, "The step's checks run first. Red cancels the switch."},
	{api.Park, "It is kept in a checkpoint, and taken out of the tree."},
}

// harnessMenu is the dialog that chooses a harness, either to start or to take over from the one in
// the pane.
type harnessMenu struct {
	harnesses   []api.Harness
	selected    int
	current     *api.Session      // the session to switch from; nil for a first start
	requested   api.StartParams   // what the command line asked for
	workChoice  int               // an index into workChoices
	fresh       bool              // start a new native session even if one could be resumed
	models      map[string]string // the chosen model by harness name; "" is the harness's default
	message     string            // what the user tells the next agent
	ask         bool              // first ask the running agent for its notes
	packetBytes int               // the packet's size; 0 until it has loaded
	advice      string            // the routing policy's advice; "" until it has loaded
}

func (*harnessMenu) scope() keyScope { return inMenu }

func (m *model) openMenu() { m.openMenuFor(api.StartParams{}) }

func (m *model) loadHarnesses(then func([]api.Harness)) {
	sendRequest(m, jobBlocking, "Looking for harnesses", call(api.Harnesses, api.None{}), func(harnesses []api.Harness) {
		if len(harnesses) == 0 {
			m.showToast(warning, "The host knows no harness. Try `stepseal open -- COMMAND`.")
			return
		}
		then(harnesses)
	})
}

func (m *model) openMenuFor(requested api.StartParams) {
	m.loadHarnesses(func(harnesses []api.Harness) {
		menu := newHarnessMenu(harnesses, m.session, requested)
		m.openLayer(menu)
		if menu.current != nil && m.board.Task != nil {
			menu.loadPacketSize(m)
			menu.loadAdvice(m)
		}
	})
}

// newHarnessMenu returns a menu with the likeliest choice selected: the requested harness, or else
// an installed one, preferably not the current one.
func newHarnessMenu(harnesses []api.Harness, current *api.Session, requested api.StartParams) *harnessMenu {
	menu := &harnessMenu{
		harnesses: harnesses,
		current:   current,
		requested: requested,
		models:    map[string]string{requested.Harness: requested.Model},
	}
	if current != nil && menu.models[current.Harness] == "" {
		menu.models[current.Harness] = current.Model
	}

	preferences := []func(api.Harness) bool{
		func(h api.Harness) bool { return h.Name == requested.Harness },
		func(h api.Harness) bool { return h.Installed && !menu.isCurrent(h) },
		func(h api.Harness) bool { return h.Installed },
	}
	for _, isPreferred := range preferences {
		if i := slices.IndexFunc(harnesses, isPreferred); i >= 0 {
			menu.selected = i
			break
		}
	}
	return menu
}

// harness returns the selected harness.
func (menu *harnessMenu) harness() api.Harness { return menu.harnesses[menu.selected] }

func (menu *harnessMenu) isCurrent(h api.Harness) bool {
	return menu.current != nil && menu.current.Harness == h.Name
}

func (menu *harnessMenu) canResume() bool { return menu.current != nil && menu.harness().Resumable }

// unverifiedFiles counts the files with unverified changes that a switch would have to carry,
// verify or park.
func (menu *harnessMenu) unverifiedFiles(m *model) int {
	if menu.current == nil || m.board.Drift == nil {
		return 0
	}
	return len(m.board.Drift.Unverified)
}

func (menu *harnessMenu) move(_ *model, rows int) {
	menu.selected = clampIndex(menu.selected+rows, len(menu.harnesses))
}
func (menu *harnessMenu) nextWorkChoice(*model) {
	menu.workChoice = (menu.workChoice + 1) % len(workChoices)
}
func (menu *harnessMenu) previousWorkChoice(*model) {
	menu.workChoice = (menu.workChoice + len(workChoices) - 1) % len(workChoices)
}
func (menu *harnessMenu) toggleFresh(*model) { menu.fresh = !menu.fresh }

func (menu *harnessMenu) hasModels() bool { return isInstalledAgent(menu.harness()) }

func isInstalledAgent(h api.Harness) bool { return h.Installed && !h.Person }

// modelChoices lists the selected harness's models. The first is "", which means the harness's
// default.
func (menu *harnessMenu) modelChoices() []string {
	h := menu.harness()
	models := append([]string{""}, h.Models...)
	if !slices.Contains(models, menu.models[h.Name]) {
		models = append(models, menu.models[h.Name])
	}
	return models
}

func (menu *harnessMenu) nextModel(*model) {
	name := menu.harness().Name
	choices := menu.modelChoices()
	next := (slices.Index(choices, menu.models[name]) + 1) % len(choices)
	menu.models[name] = choices[next]
}

func (menu *harnessMenu) enterModelName(m *model) {
	h := menu.harness()
	name := textField("Model", "", "as "+harnessName(h)+" names it; empty is its default")
	m.pushLayer(&form{
		title:  "Model",
		help:   fmt.Sprintf("To keep some on the menu, list them as `models` under [harness.%s] in the configuration.", h.Name),
		fields: []*field{name},
		save: func() {
			menu.models[h.Name] = name.text()
			m.popLayer()
		},
	})
}

// launch starts the selected harness, or switches to it. It asks the host even if the harness is
// listed as not installed. The harness may have been installed since, and if the host refuses, the
// running agent carries on.
func (menu *harnessMenu) launch(m *model) {
	harness := menu.harness()
	params := api.StartParams{Harness: harness.Name, Model: menu.models[harness.Name]}
	if menu.requested.Harness == harness.Name {
		params.Args = menu.requested.Args
	}
	if menu.current == nil {
		sendRequest(m, jobBlocking, "Starting "+harnessName(harness), m.startRequest(params), func(s api.Session) {
			m.closeLayers()
			m.showStarted(s)
		})
		return
	}

	params.Size = m.layout().pane.Size()
	switchParams := api.SwitchParams{StartParams: params, Fresh: menu.fresh && harness.Resumable, Message: menu.message, Ask: menu.ask}
	if menu.unverifiedFiles(m) > 0 {
		switchParams.Work = workChoices[menu.workChoice].name
	}
	req := func(ctx context.Context, c api.Client) (api.Switched, error) {
		switchParams.Outer = m.terminal.Outer() // This can wait, so it runs inside the job.
		return api.Call(ctx, c, api.SessionSwitch, switchParams)
	}
	sendRequest(m, jobBlocking, "Switching to "+harnessName(harness), req, m.onSwitched)
}

func (m *model) onSwitched(s api.Switched) {
	m.closeLayers()
	m.showStarted(s.Session)
	text := "Switched to " + sessionName(&s.Session)
	if s.Resumed {
		text += ", where it left off"
	}
	if s.Ticket != nil {
		text += ", at checkpoint " + s.Ticket.Checkpoint.String()
	}
	if s.Parked != 0 {
		text += ". The unverified work is parked in " + s.Parked.String()
	}
	if s.NoNotes != "" {
		m.showToast(warning, text+". There are no notes: "+s.NoNotes+".")
		return
	}
	if s.Notes != 0 {
		text += ", with the last agent's notes"
	}
	m.showToast(good, text+".")
}

// switchHint returns the hint for the key that opens the menu. When the banner may already offer a
// switch, the hint says "choose", so that the two differ.
func switchHint(m *model) string {
	switch {
	case m.session == nil:
		return "start"
	case m.bannerOffer() != "" && isAgentStuck(m):
		return "choose"
	}
	return "switch"
}

func harnessName(harness api.Harness) string { return redact.Line(cmp.Or(harness.Title, harness.Name)) }

func (menu *harnessMenu) enterHint() string {
	switch {
	case menu.current == nil:
		return "start"
	case menu.isCurrent(menu.harness()):
		return "restart"
	}
	return "switch"
}

func (menu *harnessMenu) heading() (string, bool) {
	title := "Choose a harness"
	if menu.current != nil {
		title = "Switch from " + sessionName(menu.current)
	}
	return title, false
}

func (menu *harnessMenu) draw(m *model, cols, height int) dialogBody {
	below := slices.Concat(
		[]string{""},
		menu.descriptionLines(m, cols),
		menu.besideLines(cols),
		menu.modelLines(cols),
		menu.workChoiceLines(m, cols),
		menu.handoverLines(cols),
		menu.adviceLines(cols),
	)
	list := scrollWindow(len(menu.harnesses), menu.selected, max(height-len(below), 1), func(i int) []row {
		return itemRows(i == menu.selected, selectOrOpen(i-menu.selected, menu.launch), menu.harnessLine(i, cols))
	})

	body := dialogBody{rows: append(list, rowsOf(below...)...)}
	if menu.current == nil {
		key := strings.TrimPrefix(m.leader.String(), "^")
		body.footer = muted.render(fmt.Sprintf("Every key goes to it except Ctrl+%s, written %s here", key, m.leader))
	} else {
		body.footer = menu.handoverFooter(m)
	}
	return body
}

func (menu *harnessMenu) harnessLine(i, cols int) string {
	h := menu.harnesses[i]
	name := harnessName(h)
	state := ""
	switch {
	case !h.Installed:
		name = muted.render(name)
		state = "not installed"
	case menu.isCurrent(h) && menu.current.State == api.Limited:
		state = "at its limit"
	case menu.isCurrent(h) && isLive(menu.current):
		state = "running now"
	case menu.current != nil && h.Resumable:
		state = "resumable"
	case menu.isCurrent(h):
		state = "exited"
	case !h.Person:
		state = "installed"
	}
	return justify(muted.render(fmt.Sprintf("%d", i+1))+"  "+name, muted.render(state), cols)
}

// descriptionLines says what Enter would do. It is padded to two lines, so that the menu keeps its
// height as the selection moves.
func (menu *harnessMenu) descriptionLines(m *model, cols int) []string {
	h := menu.harness()
	var text string
	name := harnessName(h)
	switch {
	case !h.Installed && h.Install == "":
		text = "The command of " + name + " is not on the PATH."
	case !h.Installed:
		lines := wrapAtMost(name+" is not installed. To get it, run", cols, 1)
		return append(lines, strong.renderAll(hardWrap(h.Install, cols))...)
	case h.Person && menu.current == nil:
		text = "Starts your own shell here, to do the work by hand. No agent or account is needed."
	case h.Person && m.board.hasOpenTask():
		text = "Takes a checkpoint, then starts your own shell, to carry on by hand."
	case menu.current == nil && m.board.hasOpenTask():
		text = "Starts " + name + " here, briefed with the task."
	case menu.current == nil:
		text = "Starts " + name + " here. No task is needed."
	case menu.canResume() && !menu.fresh:
		text = "Takes a checkpoint, then " + name + " resumes its own session and is told what changed meanwhile."
	case m.board.hasOpenTask():
		text = "Takes a checkpoint, then " + name + " starts afresh from the packet and carries on."
	default:
		text = "Starts " + name + " in this pane. There is no task to hand over."
	}
	if len(menu.requested.Args) > 0 && menu.requested.Harness == h.Name {
		text += " Arguments: " + strings.Join(menu.requested.Args, " ")
	}
	return append(wrapAtMost(text, cols, 2), "")[:2]
}

const optionCols = len("Unverified  ")

// modelLines draws the choice of model. For a harness without models it returns blank lines, so
// that the menu keeps its height, unless no harness has models.
func (menu *harnessMenu) modelLines(cols int) []string {
	if !slices.ContainsFunc(menu.harnesses, isInstalledAgent) {
		return nil
	}
	if !menu.hasModels() {
		return []string{"", ""}
	}
	models := menu.modelChoices()
	chosen := slices.Index(models, menu.models[menu.harness().Name])
	models[0] = "default"
	return []string{"", fitWidth("Model", optionCols) + optionsLine(models, chosen, cols-optionCols)}
}

func (menu *harnessMenu) workChoiceLines(m *model, cols int) []string {
	files := menu.unverifiedFiles(m)
	if files == 0 {
		return nil
	}
	var names []string
	for _, choice := range workChoices {
		names = append(names, choice.name)
	}
	options := fitWidth("Unverified", optionCols) + optionsLine(names, menu.workChoice, cols-optionCols)
	lines := []string{
		justify(options, muted.render(contract.Count(files, "file")), cols),
		spaces(optionCols) + muted.render(workChoices[menu.workChoice].effect),
	}
	if menu.modelLines(cols) == nil { // Otherwise the model lines start with the blank row.
		return append([]string{""}, lines...)
	}
	return lines
}

// loadPacketSize fills in the packet's size. The menu works without it, so an error is not shown.
func (menu *harnessMenu) loadPacketSize(m *model) {
	tryRequest(m, jobSilent, "", call(api.SessionPreview, menu.harness().Name), func(packet view.Packet, err error) {
		if err == nil {
			menu.packetBytes = packet.Bytes
		}
	})
}

// loadAdvice fills in the routing policy's advice, if the policy has more than one option. The menu
// works without advice, so an error is not shown.
func (menu *harnessMenu) loadAdvice(m *model) {
	tryRequest(m, jobSilent, "", call(api.RouteExplain, api.ExplainParams{}), func(advice []route.Advice, _ error) {
		if len(advice) > 0 && len(advice[0].Options) > 1 {
			menu.advice = "The policy advises " + advice[0].Summary() + "."
		}
	})
}

func (menu *harnessMenu) adviceLines(cols int) []string {
	if menu.advice == "" {
		return nil
	}
	return append([]string{""}, accent.renderAll(wrapAtMost(menu.advice, cols, 3))...)
}
