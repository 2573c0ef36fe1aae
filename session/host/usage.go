package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/usage"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func sumUsage(ctx context.Context, r *request, p api.UsageParams) (view.Usage, error) {
	r.readTranscripts(ctx)
	contracts, err := r.currentOrAllTasks(p.AllTasks)
	if err != nil {
		return view.Usage{}, err
	}
	tasks := make([]usage.Task, len(contracts))
	for i, c := range contracts {
		tasks[i], err = r.storedUsage(c)
		if err != nil {
			return view.Usage{}, err
		}
	}
	return usage.Sum(tasks, r.Config.Price), nil
}

func (r *request) storedUsage(c contract.Contract) (usage.Task, error) {
	log, err := r.ctl.Record(c.ID)
	if err != nil {
		return usage.Task{}, err
	}
	task := usage.Task{Contract: c, Sessions: log.Usage()}
	task.Tickets, err = r.ctl.Records.Tickets(c.ID)
	if err != nil || len(task.Sessions) == 0 {
		return task, err
	}
	task.Events, err = r.ctl.Records.Events(c.ID, 0)
	return task, err
}
