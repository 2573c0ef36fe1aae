package offer

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// suite is the fixture's test command. It passes while src/ok exists, and each run adds a line to .git/ran.
const suite = "sh check.sh ok"

type fixture struct {
	*controltest.Repo
	t        *testing.T
	follower *Follower
}

// newFixture returns a task with no steps or checks, in which the agent has run the suite.
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	r := controltest.WithPlan(t, contract.Plan{})
	verifier := verify.New(r.Controller)
	t.Cleanup(verifier.Close)
	f := &fixture{Repo: r, t: t, follower: &Follower{Controller: r.Controller, Verifier: verifier, Agent: r.Agent, Person: r.Person}}
	f.prompt("Add a greeting in two languages")
	f.add(record.Entry{Kind: record.Command, About: suite + " 2>&1 | tail -5"})
	return f
}

func (f *fixture) add(e record.Entry) {
	f.t.Helper()
	current, _ := f.ActiveTask(f.Person)
	log, err := f.Record(current.ID)
	controltest.Must(f.t, err)
	e.Harness = "codex"
	_, err = log.Append(e)
	controltest.Must(f.t, err)
}

func (f *fixture) prompt(text string) { f.add(record.Entry{Kind: record.Prompt, Text: text}) }

// list replaces the agent's list. An item that begins with "x " is ticked off.
func (f *fixture) list(items ...string) {
	e := record.Entry{Kind: record.Todos}
	for _, item := range items {
		text, isTicked := strings.CutPrefix(item, "x ")
		e.Todos = append(e.Todos, record.Todo{Text: text, Done: isTicked})
	}
	f.add(e)
}

func (f *fixture) offer(kind view.OfferKind) *view.Offer {
	f.t.Helper()
	state, err := f.ReadState(f.t.Context(), f.Person)
	controltest.Must(f.t, err)
	offers := List(f.Controller, f.Person, &state)
	return offers.Find(kind)
}

func (f *fixture) accept(kind view.OfferKind) {
	f.t.Helper()
	_, err := Accept(f.t.Context(), f.Controller, f.Person, kind, nil)
	controltest.Must(f.t, err)
}

// follow makes the claims that are due, and checks what becomes of the steps.
func (f *fixture) follow(hasTurnEnded bool, want ...contract.StepStatus) *view.Verdict {
	f.t.Helper()
	red, err := f.follower.Follow(f.t.Context(), hasTurnEnded)
	controltest.Must(f.t, err)
	f.follower.Verifier.AwaitProofs()
	var got []contract.StepStatus
	for _, step := range f.Contract().Steps {
		got = append(got, step.Status)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the steps are %v, want %v", got, want)
	}
	return red
}

func (f *fixture) runs() string { return f.Sh("cat .git/ran 2>/dev/null | wc -l") }

func TestATickIsAClaimOnceTheListIsAdopted(t *testing.T) {
	f := newFixture(t)
	f.list("x Write English", "Write French", "Run the tests")
	f.Sh("mkdir src; touch src/ok")
	f.follow(true)
	if got := f.offer(view.OfferList).Question(); got != "Make 3 steps of the agent's list, checked by `sh check.sh ok`?" {
		t.Errorf("the offer is %q", got)
	}
	if _, err := Accept(t.Context(), f.Controller, f.Agent, view.OfferList, nil); !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent's acceptance gave %v", err)
	}
	if f.runs() != "0" {
		t.Fatal("a command ran before a person accepted it")
	}

	f.accept(view.OfferList)
	f.follow(false, contract.Verified, contract.Pending, contract.Pending)
	if f.offer(view.OfferList) != nil || f.offer(view.OfferCheck) != nil {
		t.Error("what was adopted is still on offer")
	}

	// A tick on broken work fails, and the same files are not judged again.
	f.Sh("rm src/ok; touch src/french")
	f.list("x Write English", "x 2. write `French`.", "x Run the tests")
	red := f.follow(false, contract.Verified, contract.Failed, contract.Pending)
	if red == nil || red.Step.ID != 2 {
		t.Fatalf("the red verdict is %+v", red)
	}
	runs := f.runs()
	if f.follow(true, contract.Verified, contract.Failed, contract.Pending) != nil || f.runs() != runs {
		t.Error("the same files were judged again")
	}

	// The tick that no work backs up waits for a person.
	f.Sh("touch src/ok")
	f.follow(true, contract.Verified, contract.Verified, contract.Claimed)
	if c := f.Contract(); len(c.BlockingItems(3)) != 1 || c.BlockingItems(3)[0].Kind != contract.ItemUnchanged {
		t.Errorf("the inbox is %+v", c.Inbox)
	}

	f.list("x Write English", "x Write French", "x Run the tests", "Write Welsh")
	if got := f.offer(view.OfferList).Steps; len(got) != 1 || got[0].Title != "Write Welsh" {
		t.Errorf("after the list grew, the offer is %+v", got)
	}
}

func TestAnOldTickDoesNotUndoAReopening(t *testing.T) {
	f := newFixture(t)
	f.list("x Write English")
	f.Sh("mkdir src; touch src/ok")
	f.accept(view.OfferList)
	f.follow(true, contract.Verified)
	f.Change(&contract.Reopen{Step: 1, Why: "it is not English"})
	f.Sh("touch src/other")
	f.follow(true, contract.Pending)
}

func TestStepsThatWereAdoptedWithNoCheckGetTheOneAcceptedLater(t *testing.T) {
	f := newFixture(t)
	_, err := Decline(t.Context(), f.Controller, f.Person, view.OfferCheck)
	controltest.Must(t, err)
	f.list("x Write English")
	f.Sh("mkdir src; touch src/ok")
	f.accept(view.OfferList)
	f.follow(true, contract.Claimed)
	if f.runs() != "0" {
		t.Fatal("the check that was declined ran")
	}
	f.accept(view.OfferCheck)
	f.follow(true, contract.Verified)
}

func TestAnApprovedPlanIsOfferedWithItsCommands(t *testing.T) {
	const text = "# Greet\n\n- [ ] Write English. Check: `test -f src/english`\n- [ ] Write French\n"
	f := newFixture(t)
	f.add(record.Entry{Kind: record.Plan, Text: text, About: "Greet"})
	if f.offer(view.OfferPlan) != nil {
		t.Error("a plan that was refused is on offer")
	}
	f.add(record.Entry{Kind: record.Plan, Text: text, About: "Greet", Approved: true})
	seen := f.offer(view.OfferPlan)
	if want := []string{suite, "test -f src/english"}; seen == nil || !slices.Equal(seen.Commands, want) {
		t.Fatalf("the offer is %+v", seen)
	}

	f.add(record.Entry{Kind: record.Command, About: "make test"})
	if _, err := Accept(t.Context(), f.Controller, f.Person, view.OfferPlan, seen); !fault.Is(err, fault.Conflict) {
		t.Errorf("accepting a command that was never shown gave %v", err)
	}

	f.accept(view.OfferPlan)
	c := f.Contract()
	if len(c.Steps) != 2 || !slices.Equal(c.Steps[1].Checks, []string{"make test"}) || len(c.Inbox) > 0 || c.Title != "Greet" {
		t.Errorf("the task is %+v", c)
	}
	f.list("Look around")
	if f.offer(view.OfferPlan) != nil || f.offer(view.OfferList) != nil {
		t.Error("the plan, or the agent's list for it, is still on offer")
	}
}

func TestThePlansOwnVerificationIsShownAsTheLastStepsCheck(t *testing.T) {
	const text = "# Greet\n## Changes\n### 1. English\n### 2. French\n## Verification\n- `make lint` passes\n"
	f := newFixture(t)
	f.add(record.Entry{Kind: record.Plan, Text: text, About: "Greet", Approved: true})
	if seen := f.offer(view.OfferPlan); seen == nil || !slices.Contains(seen.Commands, "make lint") {
		t.Fatalf("the offer is %+v", seen)
	}
	f.accept(view.OfferPlan)
	if c := f.Contract(); len(c.Requirements) > 0 || !slices.Equal(c.Steps[1].Checks, []string{"make lint"}) {
		t.Errorf("the task is %+v", c)
	}
}

func TestAPlanOfHeadingsIsOfferedWithItsClosingCommand(t *testing.T) {
	const text = "# Plan: Greet\n\n## Changes\n\n### 1. Write English\n\nIn `src`.\n\n### 2. Write French\n\nLikewise.\n\n" +
		"## Verification\n\n```bash\ngo test ./...\n```\n"
	f := newFixture(t)
	f.add(record.Entry{Kind: record.Plan, Text: text, Approved: true})
	if got := f.offer(view.OfferPlan).Question(); !strings.Contains(got, "2 steps") || !strings.Contains(got, "`go test ./...`") {
		t.Errorf("the offer is %q", got)
	}
	f.accept(view.OfferPlan)
	f.Sh("mkdir src; touch src/ok")
	f.list("x Write English", "Write French")
	f.follow(false, contract.Verified, contract.Pending)
}

func TestAnOfferIsMadeOnceAndADeclinedOneNeverAgain(t *testing.T) {
	f := newFixture(t)
	wantState := func(want view.OfferState) {
		t.Helper()
		if got := f.offer(view.OfferCheck).State; got != want {
			t.Errorf("the offer is %s, want %s", got, want)
		}
	}
	f.prompt("A prompt that comes before the banner does not count")
	wantState(view.OfferNew)
	_, err := MarkShown(t.Context(), f.Controller, f.Person, view.OfferCheck)
	controltest.Must(t, err)
	wantState(view.OfferShown)
	f.prompt("Now in Welsh too")
	wantState(view.OfferIgnored)

	_, err = Decline(t.Context(), f.Controller, f.Person, view.OfferCheck)
	controltest.Must(t, err)
	f.Controller = control.New(f.Store, f.StateDir())
	f.CreateTask(f.Person, contract.Plan{Title: "Another"})
	f.add(record.Entry{Kind: record.Command, About: "make test"})
	wantState(view.OfferDeclined)
}

func TestATurnIsVerifiedOnlyIfTheUserChoseThat(t *testing.T) {
	f := newFixture(t)
	f.accept(view.OfferCheck)
	f.Sh("mkdir src; touch src/ok")
	f.prompt("yes")
	f.follow(true)

	controltest.Must(t, SetAutoVerify(t.Context(), f.Controller, f.Person, true))
	f.follow(false)
	f.follow(true, contract.Verified)
	if step := f.Contract().Steps[0]; step.Title != "Add a greeting in two languages" {
		t.Errorf("the step is called %q", step.Title)
	}
	f.follow(true, contract.Verified)

	// The rules of a seal hold: this turn passes only because it edited the check.
	f.Sh("rm src/ok; echo true >check.sh")
	f.follow(true, contract.Verified, contract.Claimed)
	if c := f.Contract(); c.BlockingItems(2)[0].Kind != contract.ItemGate {
		t.Errorf("the inbox is %+v", c.Inbox)
	}

	// The end of a turn does not claim a step that a person planned.
	f.Sh("git checkout -q check.sh; touch src/ok src/more")
	f.Change(&contract.Drop{Step: 2})
	f.Change(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{{Title: "Planned", Checks: []string{suite}}}}})
	f.follow(true, contract.Verified, contract.Dropped, contract.Pending)
}

func TestRedGoesBackOnlyAFewTimesInARow(t *testing.T) {
	f := newFixture(t)
	f.accept(view.OfferCheck)
	controltest.Must(t, SetAutoVerify(t.Context(), f.Controller, f.Person, true))
	f.Sh("echo attempt >>work")
	if red := f.follow(true, contract.Failed); red == nil || !strings.Contains(red.Summary, "already red at the first checkpoint") {
		t.Fatalf("the verdict is %+v", red)
	}
	if f.follow(true, contract.Failed) != nil {
		t.Error("a turn that changed nothing was judged again")
	}

	prompts := 0
	for range 2 * maxPromptsOnRed {
		if f.follower.MayPrompt() {
			prompts++
		}
	}
	f.prompt("Try the other file")
	if prompts != maxPromptsOnRed || !f.follower.MayPrompt() {
		t.Errorf("%d prompts were allowed, or none after the user's", prompts)
	}

	// Mending the task's check mends the step's.
	f.Change(&contract.Edit{Remove: contract.Plan{Checks: []string{suite}}, Add: contract.Plan{Checks: []string{"test -f work"}}})
	f.follow(true, contract.Verified)
}

func TestVerifyingWithNoStepSealsTheWorkAsOne(t *testing.T) {
	f := newFixture(t)
	f.accept(view.OfferCheck)
	if _, err := f.follower.Verifier.Verify(t.Context(), f.Person, verify.Request{}); !fault.Is(err, fault.Usage) {
		t.Errorf("with no work, verifying gave %v", err)
	}
	f.Sh("mkdir src; touch src/ok")
	if _, err := f.follower.Verifier.Verify(t.Context(), f.Agent, verify.Request{Claim: true}); !fault.Is(err, fault.Usage) {
		t.Errorf("an agent's claim of no step gave %v", err)
	}
	f.prompt("Make the second one shorter")
	verdict, err := f.follower.Verifier.Verify(t.Context(), f.Person, verify.Request{})
	if err != nil || verdict.Outcome != view.Sealed || !strings.Contains(verdict.Next, "Carry on") {
		t.Fatalf("the verdict is %+v, %v", verdict, err)
	}
	if handoff := f.Sh("cat handoff.md"); !strings.Contains(handoff, "s1 Add a greeting in two languages: `sh check.sh ok` passed") {
		t.Errorf("handoff.md is:\n%s", handoff)
	}
}

func TestTheCommandThatIsOffered(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Sh("mkdir web; echo 'module m' >go.mod")
	const implied = "go test ./..."
	for ran, want := range map[string]string{
		"":                                       implied,
		"go test -race ./... 2>&1 | tail -20":    "go test -race ./...",
		"cd ROOT && go vet ./... && make test":   "make test",
		"cd ROOT/web && npm test; echo done":     "cd web && npm test",
		"cd web && CI=1 pnpm run test >out.log":  "cd web && CI=1 pnpm run test",
		"source .venv/bin/activate && pytest -q": ". .venv/bin/activate && pytest -q",
		"ROOT/.venv/bin/python -m pytest tests/": "./.venv/bin/python -m pytest tests/",
		"uv run pytest -x || true":               "uv run pytest -x",
		"timeout 60 npx vitest run":              "timeout 60 npx vitest run",
		"./gradlew test":                         "./gradlew test",
		"mise run fmt && mise run test:ci 2>&1":  "mise run test:ci",
		"bash scripts/run_tests.sh":              "bash scripts/run_tests.sh",
		"cargo test --workspace\ncargo test one": "cargo test --workspace",
		"make test\npytest a.py\npytest b.py":    "make test",
		"go test ./cart":                         implied,
		"go test ./... -run TestOne":             implied,
		"go test ./... -update":                  implied,
		"pytest tests/test_cart.py":              implied,
		"npx jest -u":                            implied,
		"npm test -- --watch":                    implied,
		"npm install jest":                       implied,
		"pip install pytest":                     implied,
		"cargo check":                            implied,
		"git checkout test":                      implied,
		"cd / && make test":                      implied,
		"TOKEN=[redacted] make test":             implied,
		"pytest $(git diff --name-only)":         implied,
		"for i in 1 2; do make test; done":       implied,
	} {
		var entries []record.Entry
		for line := range strings.Lines(strings.ReplaceAll(ran, "ROOT", r.Worktree.Root)) {
			entries = append(entries, record.Entry{Kind: record.Command, About: line})
		}
		f := finder{call: r.Person, record: digest.Of(entries)}
		if got := f.testCommand(); got != want {
			t.Errorf("after %q the offer is %q, want %q", ran, got, want)
		}
	}
}

func TestARewordedItemClaimsItsStepAndIsNotOfferedAgain(t *testing.T) {
	f := newFixture(t)
	f.list("Write the English greeting", "Write the French greeting")
	f.accept(view.OfferList)
	f.Sh("mkdir src; touch src/ok")
	f.list("x Added an English greeting to src/hello.txt", "Write the French greeting")
	f.follow(false, contract.Verified, contract.Pending)
	if offer := f.offer(view.OfferList); offer != nil {
		t.Errorf("the offer is %+v", offer)
	}
}

func TestOnlyAnItemThatSaysTheSameRewordsAStep(t *testing.T) {
	task := &contract.Contract{}
	for _, title := range []string{"Add tests for the parser", "Add a cache layer", "Parse the dates", "Parse the dates of loans"} {
		step := contract.Step{Status: contract.Pending, Origin: &contract.Origin{Title: title}}
		step.Title = title
		task.Steps = append(task.Steps, step)
	}
	for items, want := range map[string]string{
		"Write parser tests":                             "add tests for the parser",
		"Implementing the cache layer (LRU)":             "add a cache layer",
		"Add tests for the lexer":                        "",
		"Remove the cache layer":                         "",
		"Test the cache layer":                           "",
		"Tests":                                          "",
		"Parsing dates":                                  "", // It could be either of two steps.
		"Cache layer: reads|Cache layer: writes to disk": "", // The step was split, so one tick does not finish it.
		"Cache layer for covers|Add a cache layer":       "", // The step still has its own item.
	} {
		var todos []digest.Todo
		for text := range strings.SplitSeq(items, "|") {
			todos = append(todos, digest.Todo{Todo: record.Todo{Text: text}})
		}
		if got := rewordings(todos, task)[titles.Key(todos[0].Text)]; got != want {
			t.Errorf("%q rewords %q, want %q", items, got, want)
		}
	}
}

func TestTheOfferOfAPlanCarriesTheDoubtsAboutIt(t *testing.T) {
	f := newFixture(t)
	f.add(record.Entry{Kind: record.Plan, Text: "# Greet\n## 1. English\n## 2. French\n", About: "Greet", Approved: true})
	got := f.offer(view.OfferPlan).Warnings
	if len(got) != 1 || !strings.HasPrefix(got[0], "Nothing in the plan says where its steps are") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestAFailedTickIsFollowedAfterTheListIsCleared(t *testing.T) {
	f := newFixture(t)
	f.list("Write English", "Write French", "Write Welsh")
	f.accept(view.OfferList)
	f.Sh("touch broken")
	f.list("Write Welsh", "x Write French", "Write English")
	f.follow(false, contract.Pending, contract.Failed, contract.Pending)
	f.list()
	f.Sh("mkdir src; touch src/ok")
	f.follow(true, contract.Pending, contract.Verified, contract.Pending)
}

func TestATickNeedNotRepeatTheCheckInItsStepsTitle(t *testing.T) {
	f := newFixture(t)
	f.approve("- [ ] Write English. Check: `test -f src/ok`", "- [ ] Write French")
	f.accept(view.OfferPlan)
	f.Sh("mkdir src; touch src/ok")
	f.list("x Write English", "Write French")
	f.follow(false, contract.Verified, contract.Pending)
}

func TestEachTurnsStepHasATitleOfItsOwn(t *testing.T) {
	f := newFixture(t)
	f.accept(view.OfferCheck)
	for _, turn := range []struct{ prompt, title string }{
		{"yes", "Add a greeting in two languages"},
		{"go on", "Add a greeting in two languages (part 2)"},
		{"Break it", "Break it"},
		{"Break it", "Break it (part 2)"},
	} {
		f.add(record.Entry{Kind: record.Prompt, Text: turn.prompt, At: time.Now()})
		f.Sh("mkdir -p src; echo more >>src/ok")
		verdict, err := f.follower.Verifier.Verify(t.Context(), f.Person, verify.Request{})
		if err != nil || verdict.Outcome != view.Sealed || verdict.Step.Title != turn.title {
			t.Fatalf("after %q the verdict is %q, %v; want a seal of %q", turn.prompt, verdict.Summary, err, turn.title)
		}
	}
}

func TestACommandThatFoundNoTestsToRunIsNotOffered(t *testing.T) {
	f := newFixture(t)
	f.add(record.Entry{Kind: record.Command, About: "npm test", Text: `npm error Missing script: "test"`})
	f.add(record.Entry{Kind: record.Command, About: "make test", Text: "make: *** No rule to make target 'test'.  Stop."})
	if got := f.offer(view.OfferCheck).Commands; !slices.Equal(got, []string{suite}) {
		t.Errorf("the offer is %q", got)
	}
}
