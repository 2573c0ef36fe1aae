package round

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

// worker is a route whose harness is installed and can run headless.
type worker struct {
	harness.Headless
	route   contract.Route // with the harness's own name instead of an alias
	info    harness.Info
	command []string
	needs   harness.Needs
	entry   catalog.Harness
}

// resolver finds the harnesses that routes name.
type resolver struct {
	harnesses catalog.Catalog
	environ   []string
	root      string // the folder that a relative command is resolved from
}

func newResolver(environ []string, cfg config.Config, root string) resolver {
	return resolver{harnesses: catalog.New(environ, cfg), environ: environ, root: root}
}

// resolveRoute returns a route's worker, or the reason why the route cannot run on this machine.
func (r resolver) resolveRoute(name contract.Route) (*worker, error) {
	entry, err := r.harnesses.Find(name.Harness())
	if err != nil {
		return nil, err
	}
	w := &worker{route: r.canonicalRoute(name), info: entry.Info(), entry: entry}
	if len(entry.Headless) > 0 { // The user's own headless command replaces the adapter's.
		w.Headless = plain.Script{}
		entry.Command = entry.Headless
	} else if adapter, ok := entry.Adapter.(harness.Headless); ok {
		w.Headless = adapter
	} else {
		return nil, fault.New(fault.Usage, "%s has no headless mode", w.info.Title).
			Try(`give it one under [harness.%s] in the configuration, like headless = ["my-agent", "--print"]`, w.info.Name)
	}

	w.needs = w.Needs(entry.Environment(r.environ), name.Model())
	w.needs.Variables = append(w.needs.Variables, entry.Env...)
	w.command, err = entry.Resolve(r.environ, r.root)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// canonicalRoute replaces a harness alias with the harness's own name. An unknown harness is left as it is.
func (r resolver) canonicalRoute(name contract.Route) contract.Route {
	harnessName, err := r.harnesses.Target(name.Harness())
	if err != nil {
		return name
	}
	return contract.RouteOf(harnessName, name.Model())
}

// firstUsable returns the worker of the preferred route, or else that of the first
// harness that can run here. It returns nil if no harness can.
func (r resolver) firstUsable(preferred contract.Route) *worker {
	candidates := []contract.Route{preferred}
	for _, entry := range r.harnesses {
		candidates = append(candidates, contract.Route(entry.Info().Name))
	}
	for _, name := range candidates {
		if w, err := r.resolveRoute(name); err == nil {
			return w
		}
	}
	return nil
}

// RouteNeeds returns what a route needs in order to work unattended, or the reason
// why it cannot on this machine.
func RouteNeeds(environ []string, cfg config.Config, route contract.Route) (harness.Needs, error) {
	w, err := newResolver(environ, cfg, "/").resolveRoute(route)
	if err != nil {
		return harness.Needs{}, err
	}
	return w.needs, nil
}
