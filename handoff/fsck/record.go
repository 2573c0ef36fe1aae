package fsck

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// checkRecord looks for damage to the record of a task's conversations.
func (in *inspection) checkRecord(task contract.TaskID) {
	log, err := in.ctl.Record(task)
	if err != nil {
		in.addDamage(task, "%v", err)
		return
	}
	damage, err := log.Check()

	finding := view.Finding{Task: task, Effect: "keeps the rest, and reads the harnesses' transcripts again"}
	switch {
	case err != nil:
		in.addDamage(task, "the record of its conversations cannot be read: %v", err)
		return
	case damage.IsCut:
		finding.Problem = "the record of its conversations has lost its end"
	case damage.Lines > 0:
		finding.Problem = "the record of its conversations has " + contract.Count(damage.Lines, "damaged line")
	default:
		return
	}
	in.addRepairable(finding, func(context.Context) error {
		if err := log.Repair(); err != nil {
			return err
		}
		return in.ctl.ReportRecordChanged(task)
	})
}
