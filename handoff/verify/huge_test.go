package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/view"
)

// install makes node_modules huge, or rewrites the files that make it so.
const install = "mkdir -p node_modules; i=0; while [ $i -le 1000 ]; do : >node_modules/$i; i=$((i + 1)); done"

// afterTheTaskBegan waits until the file system's coarse clock has moved on.
const afterTheTaskBegan = `: >.git/then; until : >.git/now; test -n "$(find .git/now -newer .git/then)"; do :; done; `

// newScopedTask runs a script, and then begins a task whose scope is src, with a step for each check.
func newScopedTask(t *testing.T, script string, protect contract.Globs, checks ...string) *fixture {
	t.Helper()
	r := controltest.New(t)
	r.Sh("mkdir src; " + script)
	plan := contract.Plan{Scope: contract.Scope{Files: contract.Globs{"src"}, Protect: protect}}
	for _, check := range checks {
		plan.Steps = append(plan.Steps, contract.StepSpec{Title: "step", Checks: []string{check}})
	}
	r.CreateTask(r.Person, plan)
	r.Sh(afterTheTaskBegan + "echo work >src/a")
	return newFixture(t, r)
}

func TestAHugeFolderHidesNoWorkFromASeal(t *testing.T) {
	t.Parallel()
	const check = "sh check.sh a"
	tests := []struct {
		name, before, work, check string
		protect                   contract.Globs
		asks                      []contract.ItemKind
	}{
		{name: "untouched", before: install, check: check},
		{name: "written by the check", check: install + "; " + check},
		{name: "rewritten by the check", before: install, work: install, check: install + "; " + check},
		{name: "made", work: install, check: check, asks: []contract.ItemKind{contract.ItemOutOfScope}},
		{name: "removed", before: install, work: "rm -r node_modules", check: check, asks: []contract.ItemKind{contract.ItemOutOfScope}},
		{name: "emptied", before: install, work: "rm node_modules/*", check: check, asks: []contract.ItemKind{contract.ItemOutOfScope}},
		{
			name: "edited and then ignored", before: install, check: check,
			work: "echo patch >node_modules/7; mkdir -p .git/info; echo node_modules >>.git/info/exclude",
			asks: []contract.ItemKind{contract.ItemOutOfScope},
		},
		{name: "a file removed", before: install + "; : >node_modules/x", work: "rm node_modules/x", check: check, asks: []contract.ItemKind{contract.ItemOutOfScope}},
		{
			name: "edited with a false date, where the check also writes", before: install,
			work: "echo patch >node_modules/7; touch -t 200101010000 node_modules/7", check: "echo >>node_modules/cache; " + check,
			asks: []contract.ItemKind{contract.ItemOutOfScope},
		},
		{
			name: "a script of the check edited", before: "cd src; " + install + "; echo false >node_modules/run.sh",
			work: "echo true >src/node_modules/run.sh", check: "sh src/node_modules/run.sh",
			asks: []contract.ItemKind{contract.ItemGate},
		},
		{
			name: "a protected file edited under a flood", before: "mkdir src/node_modules; echo 1 >src/node_modules/rules",
			protect: contract.Globs{"rules"}, work: "cd src; echo 2 >node_modules/rules; " + install, check: check,
			asks: []contract.ItemKind{contract.ItemGate},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := newScopedTask(t, test.before, test.protect, test.check)
			f.Sh(test.work)
			if test.asks == nil {
				f.claim(1, view.Sealed)
				return
			}

			f.claim(1, view.Waiting)
			var asks []contract.ItemKind
			approval := &contract.DecideItems{Approve: true}
			for _, item := range f.claim(1, view.Waiting).Waiting {
				asks = append(asks, item.Kind)
				approval.Items = append(approval.Items, item.ID)
			}
			if !slices.Equal(asks, test.asks) {
				t.Fatalf("a person is asked about %v, want %v", asks, test.asks)
			}
			f.Change(approval)
			if caveats := f.claim(1, view.Sealed).Step.Seal.Caveats; !strings.Contains(strings.Join(caveats, ""), "node_modules/, which no checkpoint holds") {
				t.Errorf("the seal's caveats are %q", caveats)
			}
		})
	}
}

func TestAFileIsNotExcusedByAFloodFromTheCheck(t *testing.T) {
	t.Parallel()
	f := newScopedTask(t, "", nil, install)
	f.Sh("mkdir node_modules; echo patch >node_modules/mine")
	f.claim(1, view.Waiting)
	f.claim(1, view.Waiting)
}

func TestAPassIsNotReusedAfterAnEditInAHugeFolder(t *testing.T) {
	t.Parallel()
	f := newScopedTask(t, "cd src; "+install, nil, "test ! -s src/node_modules/7")
	f.claim(1, view.Sealed)
	f.Sh("echo broken >src/node_modules/7")
	f.claim(1, view.Failed)
}
