package round

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/catalog"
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
	entry, err := catalog.New(s.Call.Env, s.Config).Find(asked.Harness())
	if err != nil {
		return nil, err
	}
	w := &worker{route: s.canonical(asked), info: entry.Info()}
	w.Headless, _ = entry.Adapter.(harness.Headless)
	if len(entry.Headless) > 0 {
		w.Headless = plain.Script{}
		entry.Command = entry.Headless
	}
	if w.Headless == nil {
		return nil, fault.New(fault.Usage, "%s has no headless mode", w.info.Title).
			Try(`give it one under [harness.%s] in the configuration, like headless = ["my-agent", "--print"]`, w.info.Name)
	}
	w.needs = w.Needs(s.Call.Env, asked.Model())
	w.needs.Variables = append(w.needs.Variables, entry.Env...)
	w.command, err = entry.Resolve(s.Call.Env, s.Call.Worktree.Root)
	return w, err
}

// canonical puts the stored name of a route's harness in place of an alias.
func (s *Setting) canonical(r contract.Route) contract.Route {
	name, err := catalog.New(s.Call.Env, s.Config).Target(r.Harness())
	if err != nil {
		return r
	}
	return contract.RouteOf(name, r.Model())
}

// usual is the route in the pane, or else the first harness that can work here.
func (s *Setting) usual() contract.Route {
	candidates := []contract.Route{s.Usual}
	for _, entry := range catalog.New(s.Call.Env, s.Config) {
		candidates = append(candidates, contract.Route(entry.Info().Name))
	}
	for _, name := range candidates {
		if w, err := s.hire(name); err == nil {
			return w.route
		}
	}
	return ""
}

// enlist records a route as usable, or why it is not.
func (r *Run) enlist(name contract.Route) {
	if w, err := r.hire(name); err != nil {
		r.out[name] = err.Error()
	} else {
		r.workers[name] = w
	}
}

func (r *Run) team() []*worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.workers), func(a, b *worker) int { return cmp.Compare(a.route, b.route) })
}
