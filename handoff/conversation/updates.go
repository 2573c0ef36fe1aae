package conversation

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxUpdateBytes bounds one line of an update.
const maxUpdateBytes = 400

// Updates is what people have done to a task, which its agent would not otherwise hear of.
type Updates struct {
	Lines []string
	// NeedsPacket says that the task's terms or its tree were changed, which
	// one line cannot convey.
	NeedsPacket bool
}

// UpdatesSince lists the updates to c after a version.
func UpdatesSince(ctl *control.Controller, c *contract.Contract, version int64) (Updates, error) {
	var updates Updates
	if c.Version <= version {
		return updates, nil
	}
	events, err := ctl.Records.Events(c.ID, version)
	if err != nil {
		return updates, err
	}

	add := func(line string) {
		updates.Lines = append(updates.Lines, control.Truncate(redact.Line(line), maxUpdateBytes))
	}
	for _, event := range events {
		if !event.Actor.IsPerson() || event.Version > c.Version {
			continue
		}
		switch op := event.Change.Op.(type) {
		case *contract.Claim, *contract.HoldSeal:
			// These are stages of a verification. The agent hears how it ended.
		case *contract.DecideItems:
			for _, id := range op.Items {
				item, _ := c.Item(id)
				add(view.ItemText(item))
			}
		case *contract.AddPlan:
			add(op.Summary())
			// A step for a turn's work changes no terms, and there may be one for every turn.
			updates.NeedsPacket = updates.NeedsPacket || len(op.Steps) != 1 || !op.Steps[0].SharesChecks
		case *contract.Edit, *contract.EditStep, *contract.Restored:
			add(op.Summary())
			updates.NeedsPacket = true
		default:
			add(op.Summary())
		}
	}
	return updates, nil
}
