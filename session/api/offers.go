package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that give a task the steps and the check that are on offer.
const (
	OfferList    Method[None, view.Offers]           = "offer.list"
	OfferAccept  Method[AcceptParams, view.Accepted] = "offer.accept"
	OfferDecline Method[view.OfferKind, view.Offer]  = "offer.decline"
	// OfferShown says that a banner has shown an offer, so that it is shown only once.
	OfferShown Method[view.OfferKind, view.Offer] = "offer.shown"
	// AutoVerify turns the verifying of each turn's work on or off. With nil it only reads the setting.
	AutoVerify Method[*bool, AutoVerifying] = "step.auto"
)

// AcceptParams names the offer to take.
type AcceptParams struct {
	Kind view.OfferKind `json:"kind"`
	// Seen, if set, is the offer as it was shown. If its commands have changed since, it is not taken.
	Seen *view.Offer `json:"seen,omitempty"`
	// Corrections change or leave out some of its commands.
	Corrections []contract.Correction `json:"corrections,omitempty"`
}

// AutoVerifying says whether each turn's work is verified without a key.
type AutoVerifying struct {
	On bool `json:"auto_verify"`
}

func (a AutoVerifying) String() string {
	if a.On {
		return "A turn that changes files is verified by itself, while the task has a check and no step to do."
	}
	return "A turn's work is verified only when you ask."
}
