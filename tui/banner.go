package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

// A banner is the session's notice. It stays for as long as it is true, on the
// rule below the pane, where it hides none of the agent's screen. Like all that
// comes unasked, it takes no key until the leader is pressed.

// banner returns what the user should know about the session, or nil.
func (m *model) banner() *api.Notice {
	switch s := m.session; {
	case s == nil:
		return nil
	case live(s) && (s.Notice == nil || m.hidden == hiddenBanner{s.ID, s.Notice.Kind}):
		return nil
	case s.Notice != nil:
		return s.Notice
	case s.ExitCode != nil:
		return &api.Notice{Kind: api.NoticeExited, Text: fmt.Sprintf("%s exited with code %d.", sessionName(s), *s.ExitCode)}
	default:
		return &api.Notice{Kind: api.NoticeExited, Text: sessionName(s) + " exited."}
	}
}

// hiddenBanner is the one that the user has seen enough of, until it ends.
type hiddenBanner struct {
	session string
	kind    api.NoticeKind
}

func (m *model) hideBanner() { m.hidden = hiddenBanner{m.session.ID, m.banner().Kind} }

// bannerText is the banner on one line, or empty.
func (m *model) bannerText() string {
	n := m.banner()
	if n == nil {
		return ""
	}
	r := warning
	glyph := "!"
	switch n.Kind {
	case api.NoticeExited, api.NoticeFailedLaunch, api.NoticeLost:
		r = bad
		glyph = "✗"
		if m.session.ExitCode != nil && *m.session.ExitCode == 0 {
			r = strong
			glyph = "■"
		}
	case api.NoticeCompacting, api.NoticeCompactSoon:
		r = accent
		glyph = "↻"
	}
	return r.of(glyph + " " + redact.Line(n.Text))
}

// offer is what one key would do about the banner, or empty.
func (m *model) offer() string {
	if n := m.banner(); n != nil {
		return redact.Line(n.Offer)
	}
	return ""
}

// acceptOffer names the notice that was on the screen, so that the host
// refuses if another has taken its place.
func (m *model) acceptOffer() {
	was := *m.session
	kind := m.banner().Kind
	ask(m, holding, "Asking the host to "+m.offer(), call(api.SessionAccept, kind), func(s api.Session) {
		if s.ID == was.ID {
			m.tell(good, "Compaction is put off. "+m.leader.String()+" k compacts when you choose.")
			return
		}
		m.closeAll()
		m.showStarted(s)
		if s.Harness == was.Harness {
			m.tell(good, sessionName(&s)+" is running again.")
		} else {
			m.tell(good, sessionName(&s)+" has taken over.")
		}
	})
}
