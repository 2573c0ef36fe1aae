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

// workChoices are what a switch can do with unverified work. The first is the default.
var workChoices = [...]struct{ name, effect string }{
	{api.Carry, "It stays in the tree, labelled as unverified."},
	{api.VerifyFirst, "The step's checks run first. Red cancels the switch."},
	{api.Park, "It is kept in a checkpoint, and taken out of the tree."},
}

// menu chooses a harness: to start, or to take over from the one in the pane.
type menu struct {
	harnesses []api.Harness
	at        int
	from      *api.Session    // nil for a first start
	asked     api.StartParams // on the command line
	work      int
	fresh     bool
	model     map[string]string // by harness; none is its default
	packet    int               // its size in bytes, once known
	advice    string            // of the routing policy
}

func (*menu) scope() scope { return inMenu }

func (m *model) openMenu() { m.openMenuOn(api.StartParams{}) }

func (m *model) findHarnesses(then func([]api.Harness)) {
	ask(m, holding, "Looking for harnesses", call(api.Harnesses, api.None{}), func(harnesses []api.Harness) {
		if len(harnesses) == 0 {
			m.tell(warning, "The host knows no harness. Try `stepseal open -- COMMAND`.")
			return
		}
		then(harnesses)
	})
}

func (m *model) openMenuOn(asked api.StartParams) {
	m.findHarnesses(func(harnesses []api.Harness) {
		u := newMenu(harnesses, m.session, asked)
		m.open(u)
		if u.from != nil && m.board.Task != nil {
			// Without the size, the menu still serves.
			attempt(m, unseen, "", call(api.SessionPreview, harnesses[u.at].Name), func(p view.Packet, _ error) { u.packet = p.Bytes })
			u.advise(m)
		}
	})
}

func newMenu(harnesses []api.Harness, from *api.Session, asked api.StartParams) *menu {
	u := &menu{harnesses: harnesses, from: from, asked: asked, model: map[string]string{asked.Harness: asked.Model}}
	if from != nil && u.model[from.Harness] == "" {
		u.model[from.Harness] = from.Model
	}
	for _, likely := range []func(api.Harness) bool{
		func(h api.Harness) bool { return h.Name == asked.Harness },
		func(h api.Harness) bool { return h.Installed && !u.leaving(h) },
		func(h api.Harness) bool { return h.Installed },
	} {
		if i := slices.IndexFunc(harnesses, likely); i >= 0 {
			u.at = i
			break
		}
	}
	return u
}

func (u *menu) leaving(h api.Harness) bool { return u.from != nil && u.from.Harness == h.Name }

func (u *menu) resumable() bool { return u.from != nil && u.harnesses[u.at].Resumable }

// unverified counts the files that a switch would have to decide about.
func (u *menu) unverified(m *model) int {
	if u.from == nil || m.board.Drift == nil {
		return 0
	}
	return len(m.board.Drift.Unverified)
}

func (u *menu) move(_ *model, rows int) { u.at = clamp(u.at+rows, len(u.harnesses)) }
func (u *menu) nextWork(*model)         { u.work = (u.work + 1) % len(workChoices) }
func (u *menu) previousWork(*model)     { u.work = (u.work + len(workChoices) - 1) % len(workChoices) }
func (u *menu) toggleFresh(*model)      { u.fresh = !u.fresh }

func (u *menu) modelled() bool { return u.harnesses[u.at].Installed && !u.harnesses[u.at].Person }

// models lists the selected harness's. The first, with no name, is its default.
func (u *menu) models() []string {
	h := u.harnesses[u.at]
	models := append([]string{""}, h.Models...)
	if !slices.Contains(models, u.model[h.Name]) {
		models = append(models, u.model[h.Name])
	}
	return models
}

func (u *menu) nextModel(*model) {
	name := u.harnesses[u.at].Name
	models := u.models()
	u.model[name] = models[(slices.Index(models, u.model[name])+1)%len(models)]
}

func (u *menu) nameModel(m *model) {
	h := u.harnesses[u.at]
	name := textField("Model", "", "as "+harnessName(h)+" names it; empty is its default")
	m.push(&form{
		title:  "Model",
		about:  fmt.Sprintf("To keep some on the menu, list them as `models` under [harness.%s] in the configuration.", h.Name),
		fields: []*field{name},
		save: func() {
			u.model[h.Name] = name.text()
			m.back()
		},
	})
}

// launch asks the host even for a harness that is listed as missing: it may
// have been installed since, and the host's refusal stops nothing.
func (u *menu) launch(m *model) {
	h := u.harnesses[u.at]
	params := api.StartParams{Harness: h.Name, Model: u.model[h.Name]}
	if u.asked.Harness == h.Name {
		params.Args = u.asked.Args
	}
	if u.from == nil {
		ask(m, holding, "Starting "+harnessName(h), m.starting(params), func(s api.Session) {
			m.closeAll()
			m.showStarted(s)
		})
		return
	}
	params.Size = m.layout().pane.Size()
	order := api.SwitchParams{StartParams: params, Fresh: u.fresh && h.Resumable}
	if u.unverified(m) > 0 {
		order.Work = workChoices[u.work].name
	}
	switching := func(ctx context.Context, c api.Client) (api.Switched, error) {
		order.Outer = m.term.Outer()
		return api.Call(ctx, c, api.SessionSwitch, order)
	}
	ask(m, holding, "Switching to "+harnessName(h), switching, m.onSwitched)
}

func (m *model) onSwitched(s api.Switched) {
	m.closeAll()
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
	m.tell(good, text+".")
}

// switchWord tells the menu's hint from the banner's offer, which may be a switch too.
func switchWord(m *model) string {
	switch {
	case m.session == nil:
		return "start"
	case m.offer() != "" && agentIsStuck(m):
		return "choose"
	}
	return "switch"
}

func harnessName(h api.Harness) string { return redact.Line(cmp.Or(h.Title, h.Name)) }

func (u *menu) verb() string {
	switch {
	case u.from == nil:
		return "start"
	case u.leaving(u.harnesses[u.at]):
		return "restart"
	}
	return "switch"
}

func (u *menu) heading() (string, bool) {
	title := "Choose a harness"
	if u.from != nil {
		title = "Switch from " + sessionName(u.from)
	}
	return title, false
}

func (u *menu) draw(m *model, w, h int) sheet {
	below := slices.Concat([]string{""}, u.about(m, w), u.modelLines(w), u.workLines(m, w), u.adviceLines(w))
	list := window(len(u.harnesses), u.at, max(h-len(below), 1), func(i int) []row {
		return itemRows(i == u.at, selectOrOpen(i-u.at, u.launch), u.line(i, w))
	})
	s := sheet{rows: append(list, rowsOf(below...)...)}
	if u.from == nil {
		s.footer = muted.of(fmt.Sprintf("Every key goes to it except Ctrl+%s, written %s here", strings.TrimPrefix(m.leader.String(), "^"), m.leader))
	} else if u.packet > 0 {
		s.footer = muted.of(fmt.Sprintf("packet %.1f kB · p shows it", float64(u.packet)/1000))
	}
	return s
}

func (u *menu) line(i, w int) string {
	h := u.harnesses[i]
	name := harnessName(h)
	state := ""
	switch {
	case !h.Installed:
		name = muted.of(name)
		state = "not installed"
	case u.leaving(h) && u.from.State == api.Limited:
		state = "at its limit"
	case u.leaving(h) && live(u.from):
		state = "running now"
	case u.from != nil && h.Resumable:
		state = "resumable"
	case u.leaving(h):
		state = "exited"
	case !h.Person:
		state = "installed"
	}
	return spread(muted.of(fmt.Sprintf("%d", i+1))+"  "+name, muted.of(state), w)
}

// about says what Enter would do. It is always two lines, so the menu holds still.
func (u *menu) about(m *model, w int) []string {
	h := u.harnesses[u.at]
	var text string
	switch name := harnessName(h); {
	case !h.Installed && h.Install == "":
		text = "The command of " + name + " is not on the PATH."
	case !h.Installed:
		return append(brief(name+" is not installed. To get it, run", w, 1), strong.each(fold(h.Install, w))...)
	case h.Person && u.from == nil:
		text = "Starts your own shell here, to do the work by hand. No agent or account is needed."
	case h.Person && m.board.open():
		text = "Takes a checkpoint, then starts your own shell, to carry on by hand."
	case u.from == nil && m.board.open():
		text = "Starts " + name + " here, briefed with the task."
	case u.from == nil:
		text = "Starts " + name + " here. No task is needed."
	case u.resumable() && !u.fresh:
		text = "Takes a checkpoint, then " + name + " resumes its own session and is told what changed meanwhile."
	case m.board.open():
		text = "Takes a checkpoint, then " + name + " starts afresh from the packet and carries on."
	default:
		text = "Starts " + name + " in this pane. There is no task to hand over."
	}
	if len(u.asked.Args) > 0 && u.asked.Harness == h.Name {
		text += " Arguments: " + strings.Join(u.asked.Args, " ")
	}
	return append(brief(text, w, 2), "")[:2]
}

const optionCols = len("Unverified  ")

// modelLines keep their rows on an entry with no model, if another has some.
func (u *menu) modelLines(w int) []string {
	if !slices.ContainsFunc(u.harnesses, func(h api.Harness) bool { return h.Installed && !h.Person }) {
		return nil
	}
	if !u.modelled() {
		return []string{"", ""}
	}
	models := u.models()
	chosen := slices.Index(models, u.model[u.harnesses[u.at].Name])
	models[0] = "default"
	return []string{"", fit("Model", optionCols) + choices(models, chosen, w-optionCols)}
}

func (u *menu) workLines(m *model, w int) []string {
	n := u.unverified(m)
	if n == 0 {
		return nil
	}
	var names []string
	for _, choice := range workChoices {
		names = append(names, choice.name)
	}
	lines := []string{
		spread(fit("Unverified", optionCols)+choices(names, u.work, w-optionCols), muted.of(contract.Count(n, "file")), w),
		blanks(optionCols) + muted.of(workChoices[u.work].effect),
	}
	if u.modelLines(w) == nil {
		return append([]string{""}, lines...)
	}
	return lines
}

// advise fills in what the routing policy says of a switch, if it has a choice to make.
func (u *menu) advise(m *model) {
	attempt(m, unseen, "", call(api.RouteExplain, api.ExplainParams{}), func(advice []route.Advice, _ error) {
		if len(advice) > 0 && len(advice[0].Options) > 1 {
			u.advice = "The policy advises " + advice[0].Summary() + "."
		}
	})
}

func (u *menu) adviceLines(w int) []string {
	if u.advice == "" {
		return nil
	}
	return append([]string{""}, accent.each(brief(u.advice, w, 3))...)
}
