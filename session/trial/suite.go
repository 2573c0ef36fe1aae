package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/config"
)

// MaxRepeats is far more than anyone can afford.
const MaxRepeats = 1000

// Suite is an experiment, as its file describes it.
type Suite struct {
	Title   string `toml:"title"`
	Note    string `toml:"note"` // shown with every report
	Seed    int64  `toml:"seed"`
	Repeats int    `toml:"repeats"`
	Limits  Limits `toml:"limits"`
	Routes  Routes `toml:"routes"`
	Tasks   []Task `toml:"task"`
	// Harness and Price add to the user's configuration.
	Harness map[string]config.Harness `toml:"harness"`
	Price   route.Prices              `toml:"price"`

	home string // the user's
	name string // of the file, as the user gave it
	path string
	keys keys
}

// Limits are the same for every run of every arm.
type Limits struct {
	Budget   float64           `toml:"budget_usd"` // once it is loaded, zero is none
	Timeout  contract.Duration `toml:"timeout"`
	Rounds   int               `toml:"rounds"`
	Attempts int               `toml:"attempts"`
	Sandbox  sandbox.Mode      `toml:"sandbox"`
}

// Task is one piece of work, and the tests that decide whether it was done.
type Task struct {
	Name      string `toml:"name"`
	Repo      string `toml:"repo"`
	Commit    string `toml:"commit"`
	Objective string `toml:"objective"`
	Check     string `toml:"check"` // agents are told this one
	Steps     []Step `toml:"step"`

	Scope   []string `toml:"scope"`
	Protect []string `toml:"protect"`
	Network bool     `toml:"network"`
	Setup   string   `toml:"setup"`
	Bring   []string `toml:"bring"`

	HeldOut string   `toml:"held_out"` // a folder that is laid over the result
	Accept  []string `toml:"accept"`

	source source
}

// Step is a part of a task. Each comes after the one before it.
type Step struct {
	Title string   `toml:"title"`
	Check string   `toml:"check"`
	Scope []string `toml:"scope"`
	Phase string   `toml:"phase"`
	Risk  string   `toml:"risk"`
}

// Load reads a suite, and finds what it names. A mistake is refused with its line.
func Load(ctx context.Context, environ []string, name string) (*Suite, error) {
	text, err := textfile.Read(name, 4)
	if err != nil {
		return nil, err
	}
	s := &Suite{
		Seed: 1, Repeats: 3, home: env.Get(environ, "HOME"), name: name, keys: locate(text),
		Limits: Limits{Timeout: contract.Duration(30 * time.Minute), Rounds: 20, Attempts: 3, Sandbox: sandbox.Auto},
	}
	s.path, err = filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if err := s.decode(text); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.validateLimits(), s.validateRoutes()); err != nil {
		return nil, err
	}
	s.Title = cmp.Or(strings.TrimSpace(s.Title), filepath.Base(name))
	if math.IsInf(s.Limits.Budget, 1) {
		s.Limits.Budget = 0
	}
	for i := range s.Tasks {
		if err := s.validateTask(i); err != nil {
			return nil, err
		}
		if err := s.find(ctx, i); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Suite) decode(text string) error {
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(s)
	if err == nil {
		return nil
	}
	line, what := textfile.TOMLProblem(text, err)
	if _, unknownKey := errors.AsType[*toml.StrictMissingError](err); unknownKey {
		return s.refuseLine(line, what)
	}
	if lines := strings.Split(text, "\n"); line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		return s.refuseLine(line, explain(err)+"; the line has a no-break space or a curly quote, as text from a web page may")
	}
	return s.refuseLine(line, explain(err))
}

func (s *Suite) refuseLine(line int, what string) error {
	return fault.New(fault.Usage, "%s:%d: %s", s.name, line, what).Try("correct that line; nothing has been spent")
}

// refuse blames a key, written like task.0.name, or the table that lacks it.
func (s *Suite) refuse(key, format string, args ...any) error {
	return s.refuseLine(s.keys.line(key), fmt.Sprintf(format, args...))
}

// blame refuses a key for an error that it led to, if there is one.
func (s *Suite) blame(key string, err error) error {
	if err == nil {
		return nil
	}
	e := fault.From(err)
	return s.refuse(key, "%s", strings.TrimSuffix(e.Message+"; "+e.Hint, "; "))
}

func (s *Suite) validateLimits() error {
	switch l := s.Limits; {
	case s.Repeats < 1 || s.Repeats > MaxRepeats:
		return s.refuse("repeats", "repeats must be from 1 to %d", MaxRepeats)
	case !(l.Budget > 0):
		return s.refuse("limits.budget_usd", "budget_usd under [limits] must be the dollars that one run may spend, or inf")
	case l.Timeout < contract.Duration(time.Second):
		return s.refuse("limits.timeout", `timeout must be a second or more, like "30m"`)
	case l.Rounds < 1:
		return s.refuse("limits.rounds", "rounds must be 1 or more")
	case l.Attempts < 1:
		return s.refuse("limits.attempts", "attempts must be 1 or more")
	case !slices.Contains([]sandbox.Mode{sandbox.Required, sandbox.Auto, sandbox.Off}, l.Sandbox):
		return s.refuse("limits.sandbox", `sandbox must be "required", "auto" or "off"`)
	case len(s.Tasks) == 0:
		return s.refuse("task", "the suite has no [[task]]")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Price)) {
		if !s.Price[name].Valid() {
			return s.refuse("price."+name, "a price must be 0 or more")
		}
	}
	return nil
}

// taskName is safe in a folder's name.
var taskName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,47}$`) })

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (s *Suite) validateTask(i int) error {
	t := &s.Tasks[i]
	at := fmt.Sprintf("task.%d.", i)
	switch {
	case !taskName().MatchString(t.Name):
		return s.refuse(at+"name", "a task needs a name of up to 48 letters, digits, dots and dashes")
	case slices.ContainsFunc(s.Tasks[:i], func(other Task) bool { return other.Name == t.Name }):
		return s.refuse(at+"name", "there is already a task %q", t.Name)
	case len(t.Accept) == 0 || slices.ContainsFunc(t.Accept, blank):
		return s.refuse(at+"accept", "task %s needs accept, a list of the commands that judge its result", t.Name)
	case slices.ContainsFunc(t.Bring, func(glob string) bool { return !filepath.IsLocal(glob) }):
		return s.refuse(at+"bring", "bring takes globs inside the repository, like \".env\"")
	}
	for _, field := range [][2]string{{"repo", t.Repo}, {"objective", t.Objective}, {"check", t.Check}} {
		if blank(field[1]) {
			return s.refuse(at+field[0], "task %s has no %s", t.Name, field[0])
		}
	}
	// The contract has the rules. It is asked about one part at a time, to know which to blame.
	type part struct {
		key  string
		plan contract.Plan
	}
	parts := []part{
		{"objective", contract.Plan{Objective: t.Objective}}, {"check", contract.Plan{Checks: []string{t.Check}}},
		{"scope", contract.Plan{Scope: contract.Scope{Files: t.Scope}}}, {"protect", contract.Plan{Scope: contract.Scope{Protect: t.Protect}}},
	}
	for n, step := range t.Steps {
		for _, field := range []struct {
			key  string
			step Step
		}{{"title", Step{Title: step.Title}}, {"scope", Step{Title: step.Title, Scope: step.Scope}}, {"risk", Step{Title: step.Title, Risk: step.Risk}}, {"check", step}} {
			parts = append(parts, part{fmt.Sprintf("step.%d.%s", n, field.key), contract.Plan{Steps: []contract.StepSpec{field.step.spec()}}})
		}
	}
	for _, p := range parts {
		if _, err := draft(p.plan); err != nil {
			return s.blame(at+p.key, err)
		}
	}
	return nil
}

// user is who asks for the runs of a trial.
var user = contract.Actor{Role: contract.Person, Name: "trial"}

// draft is the contract that a plan would begin.
func draft(plan contract.Plan) (contract.Contract, error) {
	plan.Title, plan.Objective = cmp.Or(plan.Title, "draft"), cmp.Or(plan.Objective, "draft")
	create := &contract.Create{ID: 1, Checkpoint: 1, Plan: plan}
	return contract.Apply(contract.Contract{}, contract.Event{Version: 1, Actor: user, Change: contract.Change{Op: create}})
}

func (s Step) spec() contract.StepSpec {
	spec := contract.StepSpec{Title: s.Title, Scope: s.Scope, Phase: s.Phase, Risk: s.Risk}
	if s.Check != "" {
		spec.Checks = []string{s.Check}
	}
	return spec
}

// plan is the task as a contract. Its check need not pass before the last step,
// so it is a requirement and not a check of every seal.
func (t *Task) plan() contract.Plan {
	plan := contract.Plan{
		Title: t.Name, Objective: t.Objective,
		Requirements: []contract.RequirementSpec{{Text: "The task's check passes", Check: t.Check}},
		Scope:        contract.Scope{Files: t.Scope, Protect: t.Protect, Network: t.Network},
	}
	for i, step := range t.Steps {
		spec := step.spec()
		if i > 0 {
			spec.After = []contract.StepID{contract.StepID(i)}
		}
		if i == len(t.Steps)-1 && step.Check != t.Check {
			spec.Checks = append(spec.Checks, t.Check)
		}
		plan.Steps = append(plan.Steps, spec)
	}
	return plan
}

// over returns the user's configuration with the suite's harnesses and prices.
func (s *Suite) over(cfg config.Config) config.Config {
	harnesses := map[string]config.Harness{}
	prices := route.Prices{}
	maps.Copy(harnesses, cfg.Harness)
	maps.Copy(prices, cfg.Price)
	maps.Copy(prices, s.Price)
	expand := func(words []string) (expanded []string) {
		for _, word := range words {
			expanded = append(expanded, strings.ReplaceAll(word, "{suite}", filepath.Dir(s.path)))
		}
		return expanded
	}
	for name, h := range s.Harness {
		h.Command, h.Headless = expand(h.Command), expand(h.Headless)
		harnesses[name] = h
	}
	cfg.Harness = harnesses
	cfg.Price = prices
	return cfg
}
