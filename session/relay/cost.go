package relay

import (
	"log"
	"strconv"
	"time"

	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

// costMark is a running cost as it was when it was last stored.
type costMark struct {
	harness.RunningCost
	at time.Time
}

// hearCost stores how much a conversation's running cost has risen. The first figure only
// sets the mark, because that of a resumed conversation includes what was spent earlier.
func (f *feed) hearCost(cost harness.RunningCost) {
	previous := f.cost
	now := costMark{cost, time.Now()}
	if previous.Conversation != cost.Conversation || cost.Dollars < previous.Dollars {
		f.cost = now
		return
	}
	if cost.Dollars == previous.Dollars || f.task == 0 {
		return
	}
	f.cost = now
	err := conversation.AddUsage(f.ctl, f.task, record.Usage{
		Key:          "cost " + strconv.FormatInt(now.at.UnixNano(), 36),
		Harness:      f.call.Harness,
		Conversation: cost.Conversation,
		At:           now.at,
		Dollars:      cost.Dollars - previous.Dollars,
		CostSince:    previous.at,
	})
	if err != nil {
		log.Printf("record the cost of %s: %v", f.call.Harness, err)
	}
}
