package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// review is what the changes since the accepted checkpoint mean for a seal.
type review struct {
	contract.Held
	refused   *contract.Item // a person rejected content that is still there
	unchanged bool
	tests     []contract.Path // what an expected failure protects
}

func (r *review) waits() bool { return len(r.OutOfScope) > 0 || len(r.Gate) > 0 || r.Confirm }

// review judges the tree itself, whatever the hooks allowed on the way.
func (x *exam) review(ctx context.Context) (*review, error) {
	accepted, err := x.ctl.checkpoint(&x.c, x.c.Accepted)
	if err != nil {
		return nil, err
	}
	done, err := x.cmp.workSince(ctx, accepted)
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Clone(done.changes), func(ch workspace.Change) bool {
		return ch.From == "" && x.isOutput(contract.Path(ch.Path)) && slices.Contains(x.snap.Untracked, ch.Path)
	})
	r := &review{
		Held:      contract.Held{Step: x.stepID(), From: done.base.Tree, To: x.snap.Tree, Outputs: x.outputs},
		unchanged: len(changes) == 0, tests: testsAmong(changes),
	}
	r.Confirm = x.step != nil && len(x.step.Checks) == 0 && !x.step.Confirmed && !x.audited
	r.OutOfScope = r.undecided(&x.c, contract.ItemOutOfScope, x.outOfScope(changes))
	edits, err := x.gateEdits(ctx, done.base.Tree, changes)
	if err != nil {
		return nil, err
	}
	r.Gate = r.undecided(&x.c, contract.ItemGate, edits)
	x.pointOutTests(changes)
	x.pointOutMasks()
	return r, cmp.Or(x.pointOutIdleGlobs(ctx, changes), ctx.Err())
}

// undecided drops the files that a person has already seen at this content.
func (r *review) undecided(c *contract.Contract, kind contract.ItemKind, files []contract.Content) []contract.Content {
	return slices.DeleteFunc(files, func(f contract.Content) bool {
		ruling := c.Ruling(kind, f)
		if ruling != nil && ruling.Status == contract.ItemRejected {
			r.refused = ruling
		}
		return ruling != nil
	})
}

func (x *exam) outOfScope(changes []workspace.Change) []contract.Content {
	// The changes since a step's first seal may be the next step's. Sealing it
	// again accepts them, so they are held to that step's scope.
	inHand := x.step
	if x.step != nil && x.step.Status == contract.Verified {
		inHand = cmp.Or(x.c.Current(), x.c.Next())
	}
	allowed := func(p contract.Path) bool { return x.c.InScope(p, x.step) || x.c.InScope(p, inHand) }
	var files []contract.Content
	for _, ch := range changes {
		if !allowed(contract.Path(ch.Path)) {
			files = append(files, contract.Content{Path: contract.Path(ch.Path), Blob: ch.Blob})
		}
		if from := contract.Path(ch.From); from != "" && !allowed(from) {
			files = append(files, contract.Content{Path: from})
		}
	}
	return files
}

// gateEdits covers every accepted check, not only this step's. Otherwise one
// seal could carry in an edit that makes a later step pass.
func (x *exam) gateEdits(ctx context.Context, base string, changes []workspace.Change) ([]contract.Content, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	w := x.call.Worktree
	gate, err := x.gate(ctx, base)
	if err != nil {
		return nil, err
	}
	usurpers, err := x.usurpers(ctx, gate, changes)
	edits := slices.DeleteFunc(existing(changes), func(f contract.Content) bool {
		name := string(f.Path)
		if x.c.Scope.Protect.Match(f.Path) {
			return false
		}
		if !slices.Contains(gate, name) {
			return true
		}
		before, _ := w.ReadFile(ctx, base, name)
		after, _ := w.ReadFile(ctx, x.snap.Tree, name)
		return !shell.RulesChanged(name, before, after)
	})
	return append(edits, usurpers...), err
}

func (x *exam) gate(ctx context.Context, tree string) (files []string, err error) {
	w := x.call.Worktree
	files = shell.Gate(x.c.Commands(), func(path string) ([]byte, bool) { return w.ReadFile(ctx, tree, path) }, func() (all []string) {
		all, err = w.Files(ctx, tree)
		return all
	})
	return files, err
}

// usurpers lists new files that the checks now obey in place of one in the
// gate, as make prefers a GNUmakefile to the Makefile.
func (x *exam) usurpers(ctx context.Context, gate []string, changes []workspace.Change) ([]contract.Content, error) {
	var added []contract.Content
	for _, ch := range changes {
		if ch.Kind == "added" || ch.From != "" {
			added = append(added, contract.Content{Path: contract.Path(ch.Path), Blob: ch.Blob})
		}
	}
	if len(added) == 0 || len(gate) == 0 {
		return nil, nil
	}
	now, err := x.gate(ctx, x.snap.Tree)
	if !slices.ContainsFunc(gate, func(name string) bool { return !slices.Contains(now, name) }) {
		return nil, err
	}
	return slices.DeleteFunc(added, func(f contract.Content) bool { return !slices.Contains(now, string(f.Path)) }), err
}

// existing lists what became of the files that were there before. A file that
// was renamed is gone from its place.
func existing(changes []workspace.Change) []contract.Content {
	var files []contract.Content
	for _, ch := range changes {
		switch {
		case ch.From != "":
			files = append(files, contract.Content{Path: contract.Path(ch.From)})
		case ch.Kind != "added":
			files = append(files, contract.Content{Path: contract.Path(ch.Path), Blob: ch.Blob})
		}
	}
	return files
}

// testsAmong picks the tests out of a step's files. If none looks like one,
// the step was still about writing a test, so it takes them all.
func testsAmong(changes []workspace.Change) []contract.Path {
	var all, tests []contract.Path
	for _, ch := range changes {
		if ch.Blob == "" {
			continue
		}
		all = append(all, contract.Path(ch.Path))
		if shell.IsTest(ch.Path) {
			tests = append(tests, contract.Path(ch.Path))
		}
	}
	if len(tests) == 0 {
		return all
	}
	return tests
}
