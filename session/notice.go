package session

import (
	"fmt"
	"time"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/watchdog"
)

const (
	quotaWarning = 80 // percent
	// versionNotice is how long a version other than the tested one is mentioned.
	versionNotice = 30 * time.Second
)

// notice is the one thing that the user most needs to know. It needs the lock held.
func (s *Session) notice(v *api.Session) *api.Notice {
	say := func(kind api.NoticeKind, format string, args ...any) *api.Notice {
		return &api.Notice{Kind: kind, Text: fmt.Sprintf(format, args...)}
	}
	tested := s.Info().Tested
	switch phase := s.dog.Phase(); {
	case s.stranded != "":
		return say(api.NoticeFailedLaunch, "Could not %s.", s.stranded)
	case v.Lost:
		return say(api.NoticeLost, "%s ended when its host stopped.", v.Title)
	case v.ExitCode != nil && s.stopping:
		return nil
	case v.ExitCode != nil && *v.ExitCode != 0 && !s.answered && s.spec.Previous != "" && !v.Person:
		return say(api.NoticeFailedLaunch, "%s exited with code %d before its first turn.", v.Title, *v.ExitCode)
	case v.ExitCode != nil:
		return say(api.NoticeExited, "%s exited with code %d.", v.Title, *v.ExitCode)
	case v.State == api.Limited:
		return say(api.NoticeLimit, "%s hit its usage limit%s.", v.Title, s.untilReset(v.Reset))
	case phase == watchdog.Failed:
		return say(api.NoticeFull, "%s would not compact its context.", v.Title)
	case phase == watchdog.Useless:
		return say(api.NoticeFull, "Compacting left the context over its threshold.")
	case phase == watchdog.Compacting:
		return say(api.NoticeCompacting, "Compacting; the work is checkpointed.")
	case s.dog.Imminent(time.Now()):
		return say(api.NoticeCompactSoon, "The context will be compacted when %s is idle.", v.Title)
	case s.quota != nil && s.quota.Percent >= quotaWarning && (s.quota.Reset.IsZero() || time.Now().Before(s.quota.Reset)):
		return say(api.NoticeQuota, "%s has used %.0f%% of its quota%s.", v.Title, s.quota.Percent, resets(s.quota.Reset))
	case s.version != "" && s.version != tested && time.Since(s.started) < versionNotice:
		return say(api.NoticeVersion, "%s %s is not the tested %s; some state may show as unknown.", v.Title, s.version, tested)
	}
	return nil
}

func (s *Session) untilReset(at time.Time) string {
	if s.spec.Config.Watchdog.OnLimit == config.WaitOnLimit && !at.IsZero() {
		return ", and carries on at " + clock(at)
	}
	return resets(at)
}

func resets(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return ", which resets at " + clock(at)
}

func clock(at time.Time) string {
	if time.Until(at) > 20*time.Hour {
		return at.Local().Format("15:04 on Mon 2 Jan")
	}
	return at.Local().Format("15:04")
}
