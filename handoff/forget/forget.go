// Package forget removes a text, such as a secret that the redactor missed, from everything
// that stepseal has stored for a repository.
//
// The text's fingerprint is saved first. From then on nothing new is stored with the text,
// and a host that is killed leaves the next one enough to finish. Every file is then
// replaced atomically, so a kill loses nothing else.
package forget

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/forgotten"
	"github.com/stepseal/stepseal/handoff/fsck"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Request says what to forget.
type Request struct {
	Text string
	// Drop also deals with the checkpoints and the other copies that hold the text in a file.
	Drop bool
	// HasRunningAgent says that a snapshot may be taken at any moment.
	HasRunningAgent bool
}

// removal is one pass over a repository's state.
type removal struct {
	ctl       *control.Controller
	call      *control.Call
	worktrees []*workspace.Worktree
	// inRecords and inOriginals find what to replace in stepseal's own texts and in its copies of
	// the user's files. They cover earlier texts too, in case one was left half removed.
	inRecords, inOriginals forgotten.Matcher
	// whole finds only the text that was asked for, and is for what the user is told.
	whole  forgotten.Matcher
	result view.Forgotten
}

// Run forgets a text. It waits for the checks that are running. No run may be under way.
func Run(ctx context.Context, ctl *control.Controller, call *control.Call, req Request) (view.Forgotten, error) {
	if err := call.Actor.MustBePerson("forget a text"); err != nil {
		return view.Forgotten{}, err
	}
	r, unlock, err := begin(ctx, ctl, call)
	if err != nil {
		return view.Forgotten{}, err
	}
	defer unlock()
	text, err := ctl.Forgotten.Prepare(req.Text, storedForms(call, req.Text)...)
	if err != nil {
		return view.Forgotten{}, err
	}
	r.result.Marker = text.Marker()
	r.whole = text.Whole()
	r.inOriginals = text.Whole().And(ctl.Forgotten)
	r.inRecords = text.WithPieces().And(ctl.Forgotten)
	if err := r.rehearse(); err != nil {
		return view.Forgotten{}, err
	}

	ctx = context.WithoutCancel(ctx)
	if err := ctl.Forgotten.Add(text); err != nil {
		return view.Forgotten{}, err
	}
	if err := r.scrubState(ctx); err != nil {
		return view.Forgotten{}, err
	}
	if err := r.searchReplacedStates(ctx, req.Drop); err != nil {
		return view.Forgotten{}, err
	}
	if err := r.searchGit(ctx, req); err != nil {
		return view.Forgotten{}, err
	}
	r.result.Dropped = req.Drop
	return r.result, nil
}

// Finish completes a removal from the state that was cut short. It leaves
// the checkpoints, because only a person may decide to drop those.
func Finish(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	r, unlock, err := begin(ctx, ctl, call)
	if err != nil {
		return err
	}
	defer unlock()
	r.inRecords = ctl.Forgotten.Matcher()
	r.inOriginals = r.inRecords
	return r.scrubState(ctx)
}

// begin locks every worktree, so that no check or restore writes files meanwhile. It takes
// the locks in the order of the worktrees' ids, so that two removals cannot block each other.
func begin(ctx context.Context, ctl *control.Controller, call *control.Call) (*removal, func(), error) {
	worktrees, err := call.Worktree.AllWorktrees(ctx)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(worktrees, func(a, b *workspace.Worktree) int { return cmp.Compare(a.ID, b.ID) })

	var releases []func()
	unlock := func() {
		for _, release := range releases {
			release()
		}
	}
	for _, w := range worktrees {
		release, err := ctl.LockWorktree(ctx, call.In(w))
		if err != nil {
			unlock()
			return nil, nil, err
		}
		releases = append(releases, release)
	}
	return &removal{ctl: ctl, call: call.ForTask(0), worktrees: worktrees}, unlock, nil
}

// storedForms returns what cleaning made of a text when it was stored. A text of which
// the redactor took a part is stored with the rest.
func storedForms(call *control.Call, text string) []string {
	const minRest = 16
	forms := []string{redact.Plain(text)}
	cleaned := call.Cleaner(&contract.Contract{}).Clean(text)
	rest := strings.ReplaceAll(cleaned, redact.Marker, "")
	if len(rest) >= minRest && !strings.Contains(rest, contract.ForgottenMark) {
		forms = append(forms, cleaned)
	}
	return forms
}

// rehearse removes the text from a copy of each task's log, and refuses to go on if the log
// would no longer give the contract. It also notes the checks that are about to change.
func (r *removal) rehearse() error {
	resume := r.ctl.PauseWrites()
	defer resume()
	for _, c := range r.ctl.Records.Contracts() {
		events, err := r.ctl.Records.Events(c.ID, 0)
		if err != nil {
			return err
		}
		masked, contractErr := maskedCopy(r.inRecords, c)
		maskedEvents, eventsErr := maskedCopy(r.inRecords, events)
		err = cmp.Or(contractErr, eventsErr)
		if err == nil && fsck.CheckReplay(&c, events) == nil {
			err = fsck.CheckReplay(&masked, maskedEvents)
		}
		if err != nil {
			return fault.New(fault.Conflict, "task %s cannot do without that text: %v; nothing was changed", c.ID, err).
				Try("give a longer or a more exact part of it; `stepseal purge` removes everything")
		}

		before := c.Commands()
		for _, command := range masked.Commands() {
			if c.IsOpen() && strings.Contains(command, contract.ForgottenMark) && !slices.Contains(before, command) {
				r.result.ChangedChecks = append(r.result.ChangedChecks, command)
			}
		}
	}
	return nil
}

// maskedCopy returns a value as it would be read from the store after the removal.
func maskedCopy[T any](m forgotten.Matcher, value T) (masked T, err error) {
	content, err := json.Marshal(value)
	if err != nil {
		return masked, err
	}
	err = json.Unmarshal(m.MaskJSON(content), &masked)
	return masked, err
}

// noteRemaining tells the user of a place that keeps the text. The place's name may itself hold the text.
func (r *removal) noteRemaining(place string) {
	place = r.whole.MaskText(place)
	if !slices.Contains(r.result.Remaining, place) {
		r.result.Remaining = append(r.result.Remaining, place)
	}
}
