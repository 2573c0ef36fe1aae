package round

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

// worker is a route that can be run here.
type worker struct {
	harness.Headless
	route   contract.Route
	info    harness.Info
	command []string
	needs   harness.Needs
}

// hire finds a route's harness. The worker's route has its stored name.
func (s *Setting) hire(asked contract.Route) (*worker, error) {
	entry, err := session.NewCatalog(s.Call.Env, s.Config).Find(asked.Harness())
	if err != nil {
		return nil, err
	}
	w := &worker{route: s.canonical(asked), info: entry.Info()}
	set := s.Config.Harness[w.info.Name]
	if w.Headless, _ = entry.Adapter.(harness.Headless); len(set.Headless) > 0 {
		w.Headless, entry.Command = plain.Script{}, set.Headless
	}
	if w.Headless == nil {
		return nil, fault.New(fault.Usage, "%s has no headless mode", w.info.Title).
			Try(`give it one under [harness.%s] in the configuration, like headless = ["my-agent", "--print"]`, w.info.Name)
	}
	w.needs = w.Needs(s.Call.Env, asked.Model())
	w.needs.Variables = append(w.needs.Variables, set.Env...)
	w.command, err = entry.Resolve(s.Call.Env, s.Call.Worktree.Root)
	return w, err
}

// canonical puts the stored name of a route's harness in place of an alias.
func (s *Setting) canonical(r contract.Route) contract.Route {
	name, err := session.NewCatalog(s.Call.Env, s.Config).Target(r.Harness())
	if err != nil {
		return r
	}
	return contract.Route(strings.TrimSuffix(name+":"+r.Model(), ":"))
}

// route settles who may do what. A route that the request names must be usable;
// one that a shared policy offers may simply be missing from this machine.
func (r *Run) route() error {
	for _, pin := range []route.Entry{
		{Duty: contract.Planner, Use: r.ask.Planner}, {Duty: contract.Executor, Use: r.ask.Executor}, {Duty: contract.Auditor, Use: r.ask.Auditor},
	} {
		if pin.Use == "" {
			continue
		}
		if _, err := r.hire(pin.Use); err != nil {
			return err
		}
		r.Policy = r.Policy.Pin(pin.Duty, pin.Use)
	}
	if usual := r.usual(); usual != "" && !r.Policy.Has(contract.Executor) {
		r.Policy = r.Policy.Pin(contract.Executor, usual)
	}
	r.Policy.Entries = slices.Clone(r.Policy.Entries)
	for i := range r.Policy.Entries {
		e := &r.Policy.Entries[i]
		e.Use = r.canonical(e.Use)
		r.enlist(e.Use)
	}
	for _, name := range r.failover() {
		r.enlist(name)
	}
	return nil
}

func (r *Run) enlist(name contract.Route) {
	if w, err := r.hire(name); err != nil {
		r.out[name] = err.Error()
	} else {
		r.workers[name] = w
	}
}

func (r *Run) failover() []contract.Route {
	var routes []contract.Route
	for _, name := range r.Config.Watchdog.Failover {
		if r.ask.OnLimit == config.SwitchOnLimit {
			routes = append(routes, r.canonical(contract.Route(name)))
		}
	}
	return routes
}

func (s *Setting) usual() contract.Route {
	candidates := []contract.Route{s.Usual}
	for _, entry := range session.NewCatalog(s.Call.Env, s.Config) {
		candidates = append(candidates, contract.Route(entry.Info().Name))
	}
	for _, name := range candidates {
		if w, err := s.hire(name); err == nil {
			return w.route
		}
	}
	return ""
}

// choose asks the policy, leaving out the routes that are unusable or that bar
// gives a reason against.
func (r *Run) choose(q route.Question, bar func(contract.Route) string) route.Advice {
	q.Out = map[contract.Route]string{}
	for _, e := range r.Policy.Entries {
		why := r.out[e.Use]
		if why == "" && bar != nil {
			why = bar(e.Use)
		}
		if why != "" && e.Duty == q.Duty {
			q.Out[e.Use] = why
		}
	}
	return r.Policy.Advise(q, r.Config.Price)
}

// staffed refuses a duty for which the policy has routes, none of them usable.
func (r *Run) staffed() error {
	if !r.Policy.Has(contract.Executor) {
		return fault.New(fault.Failed, "no harness with a headless mode is installed").Try("`stepseal doctor` says how to install one")
	}
	for _, duty := range []contract.Duty{contract.Planner, contract.Executor, contract.Auditor} {
		usable := slices.ContainsFunc(r.Policy.Entries, func(e route.Entry) bool { return e.Duty == duty && r.out[e.Use] == "" })
		if r.Policy.Has(duty) && !usable {
			return noRoute(r.choose(route.Question{Duty: duty}, nil))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.out)) {
		r.say("warning: %s is left out: %s", name, r.out[name])
	}
	return nil
}

func noRoute(a route.Advice) error {
	return fault.New(fault.Failed, "there is no route for the %s", strings.Join(append([]string{a.Subject()}, a.Arithmetic()...), "; ")).
		Try("name one with --%s, or in .stepseal/policy.toml", a.Duty)
}

// question is about a step, and the unfinished ones that are like it.
func question(duty contract.Duty, c *contract.Contract, step *contract.Step) route.Question {
	q := route.Question{Duty: duty, Phase: step.Phase, Risk: step.Risk}
	for _, s := range c.Steps {
		if s.Unfinished() && s.Phase == step.Phase && sameRisk(s.Risk, step.Risk) {
			q.Steps++
		}
	}
	return q
}

func sameRisk(a, b string) bool { return (a == contract.HighRisk) == (b == contract.HighRisk) }

// auditorFor is the audit of a step, if the policy allows any auditor for it.
// With no executor named, any will do.
func (r *Run) auditorFor(step *contract.Step, executor contract.Route) (task, bool) {
	t := task{duty: contract.Auditor, question: route.Question{Duty: contract.Auditor, Phase: step.Phase, Risk: step.Risk}}
	t.bar = func(auditor contract.Route) string {
		if need := r.Policy.HighRiskAuditor; step.Risk == contract.HighRisk && executor != "" && !need.Allows(auditor, executor) {
			return fmt.Sprintf("a high-risk step by %s needs an %s auditor", executor, need)
		}
		return ""
	}
	t.route = r.choose(t.question, t.bar).Choice
	return t, t.route != ""
}

// lane is who executes the next step in a slot.
type lane struct {
	route    contract.Route
	session  string // the native session to continue
	question route.Question
	advice   route.Advice
	why      string // if the route was chosen afresh
}

// laneFor keeps a slot's route and its native session until the phase ends,
// fails or changes in risk. Every round starts from the last seal, so that is
// where any switch happens. The tickets are its only memory, so a later run
// carries on as this one would have.
func (r *Run) laneFor(c *contract.Contract, step *contract.Step, slot int) (lane, error) {
	tickets, err := r.Controller.Tickets(r.Call)
	if err != nil {
		return lane{}, err
	}
	last, turn, failures := latestIn(tickets, r.Call.Worktree.ID, slot)
	l := lane{question: question(contract.Executor, c, step)}
	samePhase := last != nil && last.Phase == step.Phase
	failing := samePhase && failures > 0 && failures%r.Policy.Failures == 0
	if samePhase && !failing {
		l.question.Warm = turn.Route
	}
	l.advice = r.choose(l.question, func(name contract.Route) string {
		if failing && name == turn.Route {
			return "it failed " + contract.Count(failures, "round") + " in a row"
		}
		return r.limitOf(name)
	})
	if l.advice.Choice == "" {
		l.advice = r.choose(l.question, r.limitOf)
	}
	if l.advice.Choice == "" {
		l.advice = r.choose(l.question, nil)
		if spare := r.standIn(task{question: l.question}); spare != "" && l.advice.Choice != "" {
			l.advice.Options, l.advice.Choice = nil, spare // Every route of the policy is at a limit.
		}
	}
	held := slices.ContainsFunc(l.advice.Options, func(o route.Option) bool { return o.Use == l.question.Warm }) && sameRisk(last.Risk, step.Risk)
	switch {
	case held:
		l.advice.Choice, l.advice.Why = turn.Route, "a phase keeps its route until it ends, fails or changes in risk"
	case l.advice.Choice == "":
		return l, noRoute(l.advice)
	case len(l.advice.Options)+len(l.advice.Out) > 1:
		l.why = l.advice.Summary()
	}
	if l.route = l.advice.Choice; l.route == l.question.Warm && turn.Problem == "" {
		l.session = turn.Session
	}
	return l, nil
}

// latestIn finds a slot's latest executor turn, and counts the rounds that its
// route has had rejected since it last had one sealed in that phase.
func latestIn(tickets []contract.Ticket, worktree string, slot int) (last *contract.Round, turn contract.Turn, failures int) {
	for _, ticket := range slices.Backward(tickets) {
		round := ticket.Round
		if round == nil || round.Worktree != worktree || round.Slot != slot {
			continue
		}
		turns := slices.DeleteFunc(slices.Clone(round.Turns), func(t contract.Turn) bool { return t.Duty != contract.Executor })
		if len(turns) == 0 {
			continue
		}
		this := turns[len(turns)-1]
		if last == nil {
			last, turn = round, this
		}
		if this.Route != turn.Route || round.Phase != last.Phase || round.Ending != contract.RoundRejected {
			break
		}
		failures++
	}
	return last, turn, failures
}

func (r *Run) limit(name contract.Route, reset time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limited[name] = cmp.Or(reset, time.Now().Add(longestWait))
}

func (r *Run) limitOf(name contract.Route) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ask.OnLimit == config.SwitchOnLimit && time.Now().Before(r.limited[name]) {
		return "it is at a usage limit"
	}
	return ""
}

// standIn is the route that takes over a task at a usage limit, if there is one.
func (r *Run) standIn(t task) contract.Route {
	bar := func(name contract.Route) string {
		if t.bar != nil && t.bar(name) != "" {
			return t.bar(name)
		}
		return r.limitOf(name)
	}
	if choice := r.choose(t.question, bar).Choice; choice != "" {
		return choice
	}
	for _, name := range r.failover() {
		if r.out[name] == "" && bar(name) == "" {
			return name
		}
	}
	return ""
}
