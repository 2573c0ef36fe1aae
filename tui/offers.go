package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// offerID identifies an offer of steps or a check.
type offerID struct {
	task   contract.TaskID
	kind   view.OfferKind
	source string
}

// offerInBanner returns the offer of steps or a check that the banner shows, or nil. Anything
// else that wants the banner comes first.
func (m *model) offerInBanner() *view.Offer {
	if needAgent(m) != "" || m.banner() != nil || m.runInBanner() != nil || m.blockerInBanner() != nil || m.overlapInBanner() != nil {
		return nil
	}
	offers := &m.board.Offers
	// The agent's list only repeats an approved plan, so it is not put to the user as well.
	steps := offers.Find(view.OfferPlan)
	if steps == nil {
		steps = offers.Find(view.OfferList)
	}
	if steps != nil && steps.IsUnanswered() {
		return steps
	}
	// A check is offered when there is work to try it on, and the agent has shown how it runs the tests.
	check := offers.Find(view.OfferCheck)
	if check != nil && check.IsUnanswered() && m.hasTurnEndedWithWork() {
		return check
	}
	return nil
}

func (m *model) hasTurnEndedWithWork() bool {
	isBusy := isLive(m.session) && (m.session.State == api.Working || m.session.State == api.Blocked)
	return !isBusy && m.board.Drift != nil && len(m.board.Drift.Unverified) > 0
}

// hasTurnToVerify reports whether the task has a check, unverified work, and no step to do.
func (b *board) hasTurnToVerify() bool {
	return b.hasOpenTask() && b.next == nil && len(b.Task.Checks) > 0 && b.Drift != nil && len(b.Drift.Unverified) > 0
}

// stepsOffer returns the offer whose steps the sidebar shows, or nil. The agent's list shows
// its progress, so it replaces a plan that the banner no longer asks about.
func (m *model) stepsOffer() *view.Offer {
	plan := m.board.Offers.Find(view.OfferPlan)
	list := m.board.Offers.Find(view.OfferList)
	switch {
	case plan != nil && plan.IsUnanswered() && len(plan.Steps) > 0:
		return plan
	case list != nil:
		return list
	case len(m.board.steps) == 0:
		return plan
	}
	return nil
}

// bestOffer returns the offer that the adopt key takes, or nil.
func (m *model) bestOffer() *view.Offer {
	if offer := m.offerInBanner(); offer != nil {
		return offer
	}
	if offer := m.stepsOffer(); offer != nil {
		return offer
	}
	if len(m.board.Offers.Offers) > 0 {
		return &m.board.Offers.Offers[0]
	}
	return nil
}

func needStepsOrCheckOffer(m *model) string {
	return unless(m.bestOffer() != nil, "The agent has no new list or plan, and no check is on offer.")
}

// wantsAdoptHint reports whether the adopt key does something that the banner's key does not.
func wantsAdoptHint(m *model) bool {
	if offer := m.offerInBanner(); offer != nil {
		return len(offer.Commands) > 0 && len(offer.Warnings) == 0
	}
	offer := m.stepsOffer()
	return offer != nil && offer.State != view.OfferDeclined
}

func adoptHint(m *model) string {
	if m.offerInBanner() != nil {
		return "edit checks"
	}
	return "adopt"
}

// offerLabel completes "press the key to ...".
func offerLabel(offer *view.Offer) string {
	if offer.Kind == view.OfferCheck {
		return "verify"
	}
	if len(offer.Warnings) > 0 {
		return "review"
	}
	if len(offer.Steps) == 0 {
		return "update"
	}
	return "make steps"
}

// reportShownOffer tells the host when the banner first shows an offer, so that it is made only once.
func (m *model) reportShownOffer() {
	offer := m.offerInBanner()
	if offer == nil || offer.State != view.OfferNew {
		return
	}
	id := offerID{m.board.Task.ID, offer.Kind, offer.Source}
	if id != m.shownOffer {
		m.shownOffer = id
		// If this fails, the offer merely stays until it is answered.
		tryRequest(m, jobSilent, "", call(api.OfferShown, offer.Kind), func(view.Offer, error) {})
	}
}

// takeBestOffer shows an offer's commands first, so that it is also the way to correct those in the banner.
func (m *model) takeBestOffer() { m.takeOffer(*m.bestOffer(), false) }

// takeBannerOffer accepts the banner's offer at once if the banner has room for all of its commands.
func (m *model) takeBannerOffer(offer view.Offer) {
	m.takeOffer(offer, width(m.bannerText())+ruleCols <= m.layout().paneFrame.W)
}

// takeOffer accepts an offer. It first shows any doubt about the steps, and any commands that the user has not seen.
func (m *model) takeOffer(offer view.Offer, hasSeenCommands bool) {
	if len(offer.Warnings) == 0 && (len(offer.Commands) == 0 || hasSeenCommands) {
		m.sendAcceptance(offer, nil)
		return
	}
	m.reviewOffer(offer)
}

func (m *model) sendAcceptance(offer view.Offer, corrections []contract.Correction) {
	req := call(api.OfferAccept, api.AcceptParams{Kind: offer.Kind, Seen: &offer, Corrections: corrections})
	sendRequest(m, jobBlocking, "Adopting the "+string(offer.Kind), req, func(accepted view.Accepted) {
		if _, isReviewing := m.topLayer().(*checkChooser); isReviewing {
			m.popLayer()
		}
		m.board.Offers.Offers = nil
		m.board.setTask(accepted.Task)
		text := accepted.Summary()
		if offer.Kind == view.OfferCheck && !m.board.Offers.AutoVerify {
			text += fmt.Sprintf(" %s verifies a turn's work, and %s does that after every turn.", m.leaderKey("v"), m.leaderKey("V"))
		}
		m.showToast(good, text)
		// With automatic verifying, the host has already begun.
		if offer.Kind == view.OfferCheck && !m.board.Offers.AutoVerify && m.board.hasTurnToVerify() && m.hasTurnEndedWithWork() {
			m.verifyCurrentStep()
		}
	})
}

func (m *model) declineOffer(offer *view.Offer) {
	sendRequest(m, jobBlocking, "Saving", call(api.OfferDecline, offer.Kind), func(declined view.Offer) {
		if shown := m.board.Offers.Find(declined.Kind); shown != nil {
			shown.State = declined.State
		}
		m.showToast(plain, declined.DeclinedText()+" "+m.leaderKey("A")+" still takes it.")
	})
}

func (m *model) toggleAutoVerify() {
	sendRequest(m, jobBlocking, "Saving", call(api.AutoVerify, (*bool)(nil)), func(now api.AutoVerifying) {
		sendRequest(m, jobBlocking, "Saving", call(api.AutoVerify, new(!now.On)), func(auto api.AutoVerifying) {
			m.board.Offers.AutoVerify = auto.On
			m.showToast(good, auto.String())
		})
	})
}

// withOfferedSteps returns the section of the steps, followed by the agent's list or plan.
// While there are no steps, the list takes their place.
func (m *model) withOfferedSteps(steps section, cols int) []section {
	if m.board.Offers.AutoVerify && len(m.board.Task.Checks) > 0 {
		steps.title += ", auto-verify on"
	}
	offer := m.stepsOffer()
	switch {
	case offer == nil:
		return []section{steps}
	case len(m.board.steps) == 0:
		label := muted.renderAll(wordWrap(offeredStepsTitle(offer)+" (its word):", cols))
		steps.head = slices.Concat(steps.head, label, m.offeredStepLines(offer, cols))
		return []section{steps}
	}
	return []section{steps, {title: offeredStepsTitle(offer), head: m.offeredStepLines(offer, cols)}}
}

func offeredStepsTitle(offer *view.Offer) string {
	if offer.Kind == view.OfferPlan {
		return "The agent's plan"
	}
	return "The agent's list"
}

// offeredStepLines draws the part of a list where the agent is at work, and the key that adopts it.
func (m *model) offeredStepLines(offer *view.Offer, cols int) []string {
	const terminalRowsPerItem = 4
	room := max(m.size.Rows/terminalRowsPerItem, 2)
	first := max(0, min(firstOpenStep(offer)-1, len(offer.Steps)-room))
	end := min(first+room, len(offer.Steps))

	var lines []string
	for _, step := range offer.Steps[first:end] {
		line := truncate(step.Box()+" "+redact.Line(step.Title), cols)
		if step.Ticked {
			line = muted.render(line)
		}
		lines = append(lines, line)
	}
	if end-first < len(offer.Steps) {
		lines = append(lines, moreIndicator(first, len(offer.Steps)-end))
	}
	key := "A"
	if offer == m.offerInBanner() {
		key = "y"
	}
	return append(lines, truncate(focused.render(m.leaderKey(key))+" makes these steps.", cols))
}

// firstOpenStep returns the index of the first item that is not ticked off, or the number of items.
func firstOpenStep(offer *view.Offer) int {
	i := slices.IndexFunc(offer.Steps, func(step view.OfferedStep) bool { return !step.Ticked })
	if i < 0 {
		return len(offer.Steps)
	}
	return i
}

// offeredStepsSummary describes the agent's list in one line, for a small terminal.
func offeredStepsSummary(offer *view.Offer, cols int) string {
	ticked := 0
	for _, step := range offer.Steps {
		if step.Ticked {
			ticked++
		}
	}
	var current string
	if i := firstOpenStep(offer); i < len(offer.Steps) {
		current = redact.Line(offer.Steps[i].Title)
	}
	count := muted.render(fmt.Sprintf("%s, %d of %d ticked", offeredStepsTitle(offer), ticked, len(offer.Steps)))
	return truncate(joinDots(count, current), cols)
}
