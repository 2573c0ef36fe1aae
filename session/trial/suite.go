package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// MaxRepeats limits the number of repeats. It is far more than anyone can afford.
const MaxRepeats = 1000

const maxSuiteMiB = 4

// trialUser is the person on whose behalf a trial creates tasks and starts rounds.
var trialUser = contract.Actor{Role: contract.Person, Name: "trial"}

// Suite is the content of a suite file, which describes an experiment.
type Suite struct {
	Title   string `toml:"title"`
	Note    string `toml:"note"` // shown with every report
	Seed    int64  `toml:"seed"`
	Repeats int    `toml:"repeats"`
	Limits  Limits `toml:"limits"`
	Routes  Routes `toml:"routes"`
	Tasks   []Task `toml:"task"`
	// Harness and Price are added to the user's configuration.
	Harness map[string]config.Harness `toml:"harness"`
	Price   route.Prices              `toml:"price"`

	home     string // the user's home folder
	name     string // the file's path as the user typed it
	path     string // the file's absolute path
	keyLines keyLines
}

// Limits apply to every run of every arm.
//
// Do not rename or reorder the fields of Limits, [Task] or [Step]. They are hashed
// into the digest that each stored run is compared with.
type Limits struct {
	Budget   float64           `toml:"budget_usd"` // after Load, zero means no limit
	Timeout  contract.Duration `toml:"timeout"`
	Rounds   int               `toml:"rounds"`
	Attempts int               `toml:"attempts"`
	Sandbox  sandbox.Mode      `toml:"sandbox"`
}

// Task is one piece of work, with the tests that decide whether it was done.
type Task struct {
	Name      string `toml:"name"`
	Repo      string `toml:"repo"`
	Commit    string `toml:"commit"`
	Objective string `toml:"objective,multiline"`
	Check     string `toml:"check"` // the visible check, which agents are told about
	Steps     []Step `toml:"step,omitempty"`

	Scope   []string `toml:"scope,omitempty"`
	Protect []string `toml:"protect,omitempty"`
	Network bool     `toml:"network,omitempty"`
	Setup   string   `toml:"setup,omitempty"`
	Bring   []string `toml:"bring,omitempty"`

	HeldOut string   `toml:"held_out"` // a folder of tests that is copied over the arm's result
	Accept  []string `toml:"accept"`   // the acceptance tests, which agents are not told about
	// Solution is known to do the work. It is a commit of a git repository, or a folder to
	// copy over a plain one. No run depends on it, so it is left out of the digest.
	Solution string `toml:"solution" json:"-"`

	source source
}

// Step is a part of a task. Steps are done in order.
type Step struct {
	Title string   `toml:"title"`
	Check string   `toml:"check,omitempty"`
	Scope []string `toml:"scope,omitempty"`
	Phase string   `toml:"phase,omitempty"`
	Risk  string   `toml:"risk,omitempty"`
}

// LoadSuite reads and validates a suite file, and finds the folders and commits that
// it names. An error about a mistake in the file gives the line.
func LoadSuite(ctx context.Context, environ []string, name string) (*Suite, error) {
	text, err := textfile.Read(name, maxSuiteMiB)
	if err != nil {
		return nil, err
	}
	s, err := newSuite(environ, name)
	if err != nil {
		return nil, err
	}
	s.keyLines = findKeyLines(text)
	if err := s.decode(text); err != nil {
		return nil, err
	}

	if err := s.validateSettings(); err != nil {
		return nil, err
	}
	if err := s.validateRoutes(); err != nil {
		return nil, err
	}
	s.Title = cmp.Or(strings.TrimSpace(s.Title), filepath.Base(name))
	if math.IsInf(s.Limits.Budget, 1) {
		s.Limits.Budget = 0
	}

	for i := range s.Tasks {
		if err := s.loadTask(ctx, i); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// newSuite returns a suite that has only the default settings.
func newSuite(environ []string, name string) (*Suite, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return &Suite{
		Seed:    1,
		Repeats: 3,
		Limits:  Limits{Timeout: contract.Duration(30 * time.Minute), Rounds: 20, Attempts: 3, Sandbox: sandbox.Auto},
		home:    env.Get(environ, "HOME"),
		name:    name,
		path:    path,
	}, nil
}

// loadTask validates the task at index, and finds its files.
func (s *Suite) loadTask(ctx context.Context, index int) error {
	if err := s.validateTask(index); err != nil {
		return err
	}
	return s.resolveSource(ctx, index)
}

func (s *Suite) decode(text string) error {
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(s)
	if err == nil {
		return nil
	}
	line, problem := textfile.TOMLProblem(text, err)
	if _, isUnknownKey := errors.AsType[*toml.StrictMissingError](err); isUnknownKey {
		return s.lineError(line, problem)
	}

	problem = explainDecodeError(err)
	lines := strings.Split(text, "\n")
	if line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		problem += "; the line has a no-break space or a curly quote, as text from a web page may"
	}
	return s.lineError(line, problem)
}

// task returns the task with that name, or nil.
func (s *Suite) task(name string) *Task {
	for i := range s.Tasks {
		if s.Tasks[i].Name == name {
			return &s.Tasks[i]
		}
	}
	return nil
}

// inputsDigest returns a digest of everything in the suite that a run's result depends on.
func (s *Suite) inputsDigest(key RunKey) string {
	task := s.task(key.Task)
	harnesses := catalog.New(nil, config.Config{Harness: s.Harness})
	inputs := []any{task, task.source.digest, s.Limits}
	for _, entry := range s.Routes.policy(key.Arm).Entries {
		// A price or a harness that only the user's configuration defines is hashed as a zero value.
		price, _ := s.Price.For(entry.Use)
		harness, _ := harnesses.Find(entry.Use.Harness())
		inputs = append(inputs, entry.Role, entry.Phase, entry.Risk, entry.Use, price, harness.Headless)
	}
	encoded, _ := json.Marshal(inputs) // Only NaN or infinity could fail, and Load leaves neither.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

func (s Step) spec() contract.StepSpec {
	spec := contract.StepSpec{Title: s.Title, Scope: s.Scope, Phase: s.Phase, Risk: s.Risk}
	if s.Check != "" {
		spec.Checks = []string{s.Check}
	}
	return spec
}

// plan converts the task to the plan of a contract. The task's check need not pass
// before the last step, so it becomes a requirement and a check of that step only.
func (t *Task) plan() contract.Plan {
	plan := contract.Plan{
		Title:        t.Name,
		Objective:    t.Objective,
		Requirements: []contract.RequirementSpec{{Text: "The task's check passes", Check: t.Check}},
		Scope:        contract.Scope{Files: t.Scope, Protect: t.Protect, Network: t.Network},
	}
	for i, step := range t.Steps {
		spec := step.spec()
		if i > 0 {
			spec.After = []contract.StepID{contract.StepID(i)} // IDs start at 1, so this is the previous step.
		}
		if i == len(t.Steps)-1 && step.Check != t.Check {
			spec.Checks = append(spec.Checks, t.Check)
		}
		plan.Steps = append(plan.Steps, spec)
	}
	return plan
}

// extendConfig returns a copy of the user's configuration with the suite's harnesses and prices added.
func (s *Suite) extendConfig(cfg config.Config) config.Config {
	prices := route.Prices{}
	maps.Copy(prices, cfg.Price)
	maps.Copy(prices, s.Price)
	cfg.Price = prices

	harnesses := map[string]config.Harness{}
	maps.Copy(harnesses, cfg.Harness)
	for name, harness := range s.Harness {
		harness.Command = s.expandSuiteDir(harness.Command)
		harness.Headless = s.expandSuiteDir(harness.Headless)
		harnesses[name] = harness
	}
	cfg.Harness = harnesses
	return cfg
}

// expandSuiteDir replaces {suite} in each argument with the suite's folder.
func (s *Suite) expandSuiteDir(args []string) []string {
	var expanded []string
	for _, arg := range args {
		expanded = append(expanded, strings.ReplaceAll(arg, "{suite}", filepath.Dir(s.path)))
	}
	return expanded
}
