package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// sealTrailer names the seal that a commit holds, by its task's global id and its
// checkpoint. It outlives a rebase and goes with a reset, so nothing else need be stored.
const sealTrailer = "Stepseal-Seal"

// seal is a verified checkpoint, with what its commit says about it.
type seal struct {
	contract.Checkpoint
	title   string
	checks  []string
	proof   contract.Proof
	caveats []string
}

// standingSeals lists the verified checkpoints after a given one, oldest first. It leaves
// out a seal that a person has undone, by a restore or by reopening or dropping its step.
// If a later seal has that work too, it becomes a part of the later seal's commit.
func standingSeals(records control.Records, c *contract.Contract, after contract.CheckpointID) ([]seal, error) {
	checkpoints, err := records.Checkpoints(c.ID)
	if err != nil {
		return nil, err
	}
	events, err := records.Events(c.ID, 0)
	if err != nil {
		return nil, err
	}

	var seals []seal
	for _, cp := range checkpoints {
		if !cp.Verified || cp.ID <= after || cp.ID > c.Accepted || wasUndone(cp, events) {
			continue
		}
		s, stands := describeSeal(records, c, cp, events)
		if stands {
			seals = append(seals, s)
		}
	}
	return seals, nil
}

// wasUndone reports whether a seal's step was reopened since, or a restore has taken its work out of the tree.
func wasUndone(cp contract.Checkpoint, events []contract.Event) bool {
	var lastWithWork contract.CheckpointID // zero while the tree has the seal's work
	for _, event := range events {
		if event.Version <= cp.Version {
			continue
		}
		switch op := event.Change.Op.(type) {
		case *contract.Reopen:
			if op.Step == cp.Step {
				return true
			}
		case *contract.Restored:
			if op.To < cp.ID && lastWithWork == 0 {
				lastWithWork = op.Saved
			} else if cp.ID <= op.To && op.To <= lastWithWork {
				lastWithWork = 0
			}
		}
	}
	return lastWithWork != 0
}

// describeSeal returns false if the checkpoint's step is no longer sealed.
func describeSeal(records control.Records, c *contract.Contract, cp contract.Checkpoint, events []contract.Event) (seal, bool) {
	if cp.Step == 0 {
		return describeTaskSeal(records, c, cp), true
	}
	step, err := c.Step(cp.Step)
	if err != nil || step.Status != contract.Verified {
		return seal{}, false
	}

	// A step that was sealed again keeps only its latest seal, so an earlier one is read from the log.
	sealed := *step.Seal
	for _, event := range events {
		op, isSeal := event.Change.Op.(*contract.Sealed)
		if inRound, ok := event.Change.Op.(*contract.SealRound); ok {
			op, isSeal = &inRound.Sealed, true
		}
		if isSeal && op.Checkpoint == cp.ID && sealed.Checkpoint != cp.ID {
			sealed = contract.Seal{Checkpoint: cp.ID, Proof: op.Proof, Caveats: op.Caveats}
		}
	}
	sealed = records.WithLaterProof(c.ID, sealed)
	return seal{Checkpoint: cp, title: step.Title, checks: slices.Concat(step.Checks, c.Checks), proof: sealed.Proof, caveats: sealed.Caveats}, true
}

// describeTaskSeal describes a seal of the whole task, such as that of `task done`.
func describeTaskSeal(records control.Records, c *contract.Contract, cp contract.Checkpoint) seal {
	s := seal{Checkpoint: cp, title: c.Title}
	own := c.Commands()
	evidence, _ := records.EvidenceOn(c.ID, cp.Tree) // Without it, the commit names no check.
	for _, e := range evidence {
		if e.Outcome == contract.Pass && slices.Contains(own, e.Command) {
			s.checks = append(s.checks, e.Command)
		}
	}
	return s
}

// sealsIn reads the history of a commit. It maps the global id of each task to the latest
// of its seals that was committed there, and also returns the commits that hold seals.
func sealsIn(
	ctx context.Context, records control.Records, w *workspace.Worktree, commit string,
) (latest map[string]contract.CheckpointID, byCommit map[string]sealName, err error) {
	// No seal is older than the oldest task, so a long history is not read whole.
	oldest := slices.MinFunc(records.Contracts(), func(a, b contract.Contract) int { return a.Created.Compare(b.Created) })
	start, err := records.Checkpoint(oldest.ID, oldest.FirstCheckpoint)
	if err != nil {
		return nil, nil, err
	}
	trailers, err := workspace.Trailers(ctx, w, start.Head, commit, sealTrailer)
	latest = map[string]contract.CheckpointID{}
	byCommit = map[string]sealName{}
	for _, trailer := range trailers {
		uid, id, _ := strings.Cut(trailer.Value, "/")
		name := sealName{task: uid}
		if name.checkpoint.Set(id) != nil {
			continue
		}
		latest[uid] = max(latest[uid], name.checkpoint)
		if _, isSquashed := byCommit[trailer.Commit]; isSquashed {
			name.checkpoint = 0
		}
		byCommit[trailer.Commit] = name
	}
	return latest, byCommit, err
}

// sealName is what a commit's trailers say. The checkpoint is zero for a commit of several seals.
type sealName struct {
	task       string
	checkpoint contract.CheckpointID
}

// commitMessage returns the message of a commit that holds some seals. A squashed
// commit takes the task's title, and lists its steps.
func commitMessage(c *contract.Contract, seals []seal, squash bool) string {
	var steps, trailers []string
	add := func(key, value string) {
		line := key + ": " + redact.Line(strings.ReplaceAll(value, "\n", " ⏎ "))
		if value != "" && !slices.Contains(trailers, line) {
			trailers = append(trailers, line)
		}
	}
	for _, s := range seals {
		for _, command := range s.checks {
			add("Stepseal-Check", command)
		}
		proof := string(s.proof)
		if squash && proof != "" {
			proof = fmt.Sprintf("%s (%s)", proof, s.title)
		}
		add("Stepseal-Proof", proof)
		for _, caveat := range s.caveats {
			add("Stepseal-Caveat", caveat)
		}
		add(sealTrailer, c.UID+"/"+s.ID.String())
		if line := "- " + redact.Line(s.title); s.Step != 0 && !slices.Contains(steps, line) {
			steps = append(steps, line)
		}
	}

	paragraphs := []string{redact.Line(c.Title), strings.Join(steps, "\n"), strings.Join(trailers, "\n")}
	if !squash {
		paragraphs = []string{redact.Line(seals[len(seals)-1].title), strings.Join(trailers, "\n")}
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n") + "\n"
}
