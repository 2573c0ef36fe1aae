package offer

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
)

// choices is how a person has answered the offers in one repository. It holds none of a task's text.
type choices struct {
	// Declined lists the offers that were declined, each by its [declinedName].
	Declined []string `json:"declined,omitempty"`
	// Shown says, by [shownName], how many prompts a task had when a banner first showed an offer.
	Shown      map[string]int `json:"shown,omitempty"`
	AutoVerify bool           `json:"auto_verify,omitempty"`
}

// shownName identifies an offer that a banner shows once. That is each plan, and a task's list and its check.
func shownName(task *contract.Contract, offer *view.Offer) string {
	if offer.Kind == view.OfferPlan {
		return task.UID + " " + offer.Source
	}
	return task.UID + " " + string(offer.Kind)
}

// declinedName identifies what a person declines. A list or a check is declined for every task.
func declinedName(task *contract.Contract, offer *view.Offer) string {
	if offer.Kind == view.OfferPlan {
		return shownName(task, offer)
	}
	return string(offer.Kind)
}

func (c *choices) isDeclined(kind view.OfferKind) bool {
	return slices.Contains(c.Declined, string(kind))
}

// stateOf returns the state of an offer, in a task that now has this many prompts.
func (c *choices) stateOf(task *contract.Contract, offer *view.Offer, prompts int) view.OfferState {
	promptsThen, wasShown := c.Shown[shownName(task, offer)]
	switch {
	case slices.Contains(c.Declined, declinedName(task, offer)):
		return view.OfferDeclined
	case !wasShown:
		return view.OfferNew
	case prompts == promptsThen:
		return view.OfferShown
	}
	return view.OfferIgnored
}

// readChoices returns the repository's choices. A missing or damaged file holds none.
func readChoices(ctl *control.Controller) choices {
	var c choices
	data, err := os.ReadFile(statedir.Choices(ctl.StateDir()))
	if err != nil || json.Unmarshal(data, &c) != nil {
		return choices{}
	}
	return c
}

// choose changes the choices for a person. The controller's write lock keeps two changes apart.
func choose(ctx context.Context, ctl *control.Controller, call *control.Call, change func(*choices)) error {
	if err := call.Actor.MustBePerson("answer an offer"); err != nil {
		return err
	}
	_, err := ctl.UpdateAny(ctx, call, func(*control.Txn) error {
		c := readChoices(ctl)
		change(&c)
		data, err := json.Marshal(c)
		if err != nil {
			return err
		}
		return renameio.WriteFile(statedir.Choices(ctl.StateDir()), data, 0o600)
	})
	return err
}

// answer finds the task's offer of a kind, and lets change record an answer to it.
func answer(ctx context.Context, ctl *control.Controller, call *control.Call, kind view.OfferKind, change func(*choices, *finder, *view.Offer)) (view.Offer, error) {
	task, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Offer{}, err
	}
	f, err := newFinder(ctl, call, task)
	if err != nil {
		return view.Offer{}, err
	}
	found, err := f.mustFind(kind)
	if err != nil {
		return view.Offer{}, err
	}
	err = choose(ctx, ctl, call, func(c *choices) {
		change(c, f, &found.Offer)
		found.State = c.stateOf(&task, &found.Offer, f.record.Prompts)
	})
	return found.Offer, err
}

// MarkShown records that a banner has shown an offer. The user's next prompt ends that banner for good.
func MarkShown(ctx context.Context, ctl *control.Controller, call *control.Call, kind view.OfferKind) (view.Offer, error) {
	return answer(ctx, ctl, call, kind, func(c *choices, f *finder, offer *view.Offer) {
		name := shownName(&f.task, offer)
		if c.Shown == nil {
			c.Shown = map[string]int{}
		}
		if _, wasShown := c.Shown[name]; !wasShown {
			c.Shown[name] = f.record.Prompts
		}
	})
}

// Decline keeps an offer out of the banner from now on.
func Decline(ctx context.Context, ctl *control.Controller, call *control.Call, kind view.OfferKind) (view.Offer, error) {
	return answer(ctx, ctl, call, kind, func(c *choices, f *finder, offer *view.Offer) {
		name := declinedName(&f.task, offer)
		if !slices.Contains(c.Declined, name) {
			c.Declined = append(c.Declined, name)
		}
	})
}

// AutoVerify reports whether each turn's work is verified without a key.
func AutoVerify(ctl *control.Controller) bool { return readChoices(ctl).AutoVerify }

// SetAutoVerify turns that on or off, for every task of the repository.
func SetAutoVerify(ctx context.Context, ctl *control.Controller, call *control.Call, on bool) error {
	return choose(ctx, ctl, call, func(c *choices) { c.AutoVerify = on })
}
