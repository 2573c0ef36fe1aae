package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// The banner shows the session's notice, an unread run, an agent's blocker, an overlap with another
// task, or else an offer of steps or a check.
// It is drawn on the line below the pane, so it hides none of the agent's screen. It appears without
// being asked for, so it never takes the keyboard: its keys work only after the leader.

// banner returns the notice to show in the banner, or nil if there is none.
func (m *model) banner() *api.Notice {
	session := m.session
	if session == nil {
		return nil
	}
	if session.Notice != nil {
		isHidden := m.hiddenBanner == bannerID{session.ID, session.Notice.Kind}
		if isHidden && isLive(session) {
			return nil
		}
		return session.Notice
	}
	if isLive(session) {
		return nil
	}

	text := sessionName(session) + " exited."
	if session.ExitCode != nil {
		text = fmt.Sprintf("%s exited with code %d.", sessionName(session), *session.ExitCode)
	}
	return &api.Notice{Kind: api.NoticeExited, Text: text}
}

// bannerID identifies a banner by its session and the kind of its notice.
type bannerID struct {
	session string
	kind    api.NoticeKind
}

// blockerInBanner returns the latest inbox item in which an agent gave up on a step of this task.
// It returns nil if there is none, or if the session's notice has the banner.
func (m *model) blockerInBanner() *view.Item {
	if m.banner() != nil || m.board.Task == nil {
		return nil
	}
	for i, item := range slices.Backward(m.board.Inbox) {
		if item.Kind == contract.ItemBlocked && item.Task == m.board.Task.ID && item.ID > m.hiddenItem {
			return &m.board.Inbox[i]
		}
	}
	return nil
}

func (m *model) hideBanner() {
	if m.runInBanner() != nil {
		m.readReport(jobBackground, func(view.RunReport) {})
		return
	}
	if offer := m.offerInBanner(); offer != nil {
		m.declineOffer(offer)
		return
	}
	if item := m.blockerInBanner(); item != nil {
		m.hiddenItem = item.ID
		return
	}
	if overlap := m.overlapInBanner(); overlap != nil {
		m.hiddenOverlaps = append(m.hiddenOverlaps, pairOf(m.board.Task.ID, overlap.Task))
		return
	}
	m.hiddenBanner = bannerID{m.session.ID, m.banner().Kind}
}

// bannerText returns the banner as one styled line, or "" if there is no banner.
func (m *model) bannerText() string {
	if run := m.runInBanner(); run != nil {
		return m.runBannerText(run)
	}
	if offer := m.offerInBanner(); offer != nil {
		return "· " + redact.Line(offer.Question())
	}
	if item := m.blockerInBanner(); item != nil {
		return warning.render("! " + asSentence(redact.Line(item.Summary)))
	}
	if overlap := m.overlapInBanner(); overlap != nil {
		return warning.render("! " + overlapText(overlap))
	}
	notice := m.banner()
	if notice == nil {
		return ""
	}
	style := warning
	glyph := "!"
	switch notice.Kind {
	case api.NoticeExited, api.NoticeFailedLaunch, api.NoticeLost:
		style = bad
		glyph = "✗"
		if m.session.ExitCode != nil && *m.session.ExitCode == 0 {
			style = strong
			glyph = "■"
		}
	case api.NoticeCompacting, api.NoticeCompactSoon:
		style = accent
		glyph = "↻"
	case api.NoticeNewTask:
		style = plain
		glyph = "·"
	}
	return style.render(glyph + " " + redact.Line(notice.Text))
}

// bannerOffer describes what accepting the banner's offer would do. It returns "" if there is no
// offer.
func (m *model) bannerOffer() string {
	if notice := m.banner(); notice != nil {
		return redact.Line(notice.Offer)
	}
	if offer := m.offerInBanner(); offer != nil {
		return offerLabel(offer)
	}
	return ""
}

// acceptOffer asks the host to carry out the banner's offer. It sends the kind of the notice that
// was on the screen, so that the host refuses if another notice has replaced it.
func (m *model) acceptOffer() {
	if offer := m.offerInBanner(); offer != nil {
		m.takeBannerOffer(*offer)
		return
	}
	previous := *m.session
	kind := m.banner().Kind
	if kind == api.NoticeNewTask {
		m.splitTask(0)
		return
	}
	sendRequest(m, jobBlocking, "Asking the host to "+m.bannerOffer(), call(api.SessionAccept, kind), func(s api.Session) {
		if s.ID == previous.ID {
			m.showToast(good, "Compaction is put off. "+m.leaderKey("k")+" compacts when you choose.")
			return
		}
		m.closeLayers()
		m.showStarted(s)
		if s.Harness == previous.Harness {
			m.showToast(good, sessionName(&s)+" is running again.")
		} else {
			m.showToast(good, sessionName(&s)+" has taken over.")
		}
	})
}
