package entry

import (
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
)

// Clock works out how long each response took, from the times in a transcript. The time
// between a turn's last response and the next prompt is the user's, and is left out.
// A reader keeps it in its cursor.
type Clock struct {
	Key   string    `json:"key,omitempty"` // of the latest response
	Began time.Time `json:"began,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

// Prompt notes that a turn began.
func (c *Clock) Prompt(timestamp string) { *c = Clock{Last: Time(timestamp)} }

// Stamp gives a response its time and its duration. A response may take up several rows in a row.
func (c *Clock) Stamp(timestamp string, u record.Usage) record.Usage {
	u.At = Time(timestamp)
	if u.Key != c.Key {
		c.Key = u.Key
		c.Began = c.Last
	}
	if !c.Began.IsZero() && u.At.After(c.Began) {
		u.Duration = contract.Duration(u.At.Sub(c.Began))
	}
	if u.At.After(c.Last) {
		c.Last = u.At
	}
	return u
}
