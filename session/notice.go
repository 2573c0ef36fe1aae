package session

import (
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/watchdog"
)

const (
	// quotaWarningPercent is the share of the quota from which the user is warned.
	quotaWarningPercent = 80
	// versionNoticeTime is how long an untested version is mentioned, once it is known.
	versionNoticeTime = 30 * time.Second
	// showDateAfter is how far away a time must be to be shown with its date.
	showDateAfter = 20 * time.Hour
)

// noticeFacts is what decides a session's notice, besides the session's view.
type noticeFacts struct {
	status
	stopRequested bool
	switchFailure string
	isSwitch      bool     // the session replaced another harness
	unstored      []string // the typed options that a crash has lost
	testedVersion string
	onLimit       string
}

// notice returns the one thing that the user most needs to know, or nil.
func (f *noticeFacts) notice(v *api.Session, now time.Time) *api.Notice {
	switch {
	case f.switchFailure != "":
		return newNotice(api.NoticeFailedLaunch, "Could not %s.", f.switchFailure)
	case v.Lost && len(f.unstored) > 0:
		return newNotice(api.NoticeLost, "%s ended when its host stopped, and %s held a secret and was not kept.",
			v.Title, strings.Join(f.unstored, " and "))
	case v.Lost:
		return newNotice(api.NoticeLost, "%s ended when its host stopped.", v.Title)
	case v.ExitCode != nil:
		return f.exitNotice(v)
	case v.State == api.Limited:
		return f.limitNotice(v)
	case f.whereabouts.problem != "":
		return newNotice(api.NoticeUnwatched, "%s cannot claim steps, because %s.", v.Title, f.whereabouts.problem)
	}

	switch f.watchdog.Phase() {
	case watchdog.Failed:
		return newNotice(api.NoticeFull, "%s would not compact its context.", v.Title)
	case watchdog.StillOverThreshold:
		return newNotice(api.NoticeFull, "Compacting left the context over its threshold.")
	case watchdog.Compacting:
		return newNotice(api.NoticeCompacting, "Compacting; the work is checkpointed.")
	}

	isUntested := f.version != "" && f.version != f.testedVersion
	switch {
	case f.watchdog.IsImminent(now):
		return newNotice(api.NoticeCompactSoon, "The context will be compacted when %s is idle.", v.Title)
	case f.isQuotaLow(now):
		return newNotice(api.NoticeQuota, "%s has used %.0f%% of its quota%s.", v.Title, f.quota.Percent, resetClause(f.quota.Reset))
	case f.newTask.isOpen(now):
		return f.newTask.notice()
	case f.hooksOff != "":
		return newNotice(api.NoticeUnwatched, "%s turns off stepseal's hooks, so nothing is guarded or recorded.", f.hooksOff)
	case isUntested && now.Sub(f.versionSeen) < versionNoticeTime:
		return newNotice(api.NoticeVersion, "%s %s is not the tested %s; some state may show as unknown.",
			v.Title, f.version, f.testedVersion)
	}
	return nil
}

func (f *noticeFacts) exitNotice(v *api.Session) *api.Notice {
	code := *v.ExitCode
	switch {
	case f.stopRequested:
		return nil
	case code != 0 && f.isSwitch && !f.hasResponded && !v.Person:
		return newNotice(api.NoticeFailedLaunch, "%s exited with code %d before its first turn.", v.Title, code)
	}
	return newNotice(api.NoticeExited, "%s exited with code %d.", v.Title, code)
}

func (f *noticeFacts) limitNotice(v *api.Session) *api.Notice {
	if f.onLimit == config.WaitOnLimit && !v.Reset.IsZero() {
		return newNotice(api.NoticeLimit, "%s hit its usage limit, and carries on at %s.", v.Title, formatTime(v.Reset))
	}
	return newNotice(api.NoticeLimit, "%s hit its usage limit%s.", v.Title, resetClause(v.Reset))
}

func (f *noticeFacts) isQuotaLow(now time.Time) bool {
	if f.quota == nil || f.quota.Percent < quotaWarningPercent {
		return false
	}
	return f.quota.Reset.IsZero() || now.Before(f.quota.Reset)
}

func newNotice(kind api.NoticeKind, format string, args ...any) *api.Notice {
	return &api.Notice{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// resetClause returns the end of a sentence about a reset time, or "" if the time is unknown.
func resetClause(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return ", which resets at " + formatTime(at)
}

func formatTime(at time.Time) string {
	if time.Until(at) > showDateAfter {
		return at.Local().Format("15:04 on Mon 2 Jan")
	}
	return at.Local().Format("15:04")
}
