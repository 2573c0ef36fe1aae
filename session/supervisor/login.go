package supervisor

import (
	"log"
	"os"
	"time"

	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// chooseConversation sets the conversation that a spec resumes. Of all the logins of its harness,
// that is the latest one's. If it cannot be brought over, the agent starts from the packet.
func (sup *Supervisor) chooseConversation(caller *Caller, spec *session.Spec) {
	spec.Resume = sup.resumableConversation(caller, spec.Harness)
	sharer, ok := spec.Harness.Adapter.(harness.Sharer)
	if !ok {
		return
	}
	latest := spec.Resume
	for _, other := range caller.Catalog() {
		if other.Adapter.Info().Name != spec.Harness.Adapter.Info().Name {
			continue
		}
		if native := sup.resumableConversation(caller, other); lastWritten(native).After(lastWritten(latest)) {
			latest = native
		}
	}
	if latest == spec.Resume {
		return
	}

	// The copy is made at the launch, when the other login has stopped writing.
	where := harness.Installation{Dir: spec.Dir, Env: spec.Harness.Environment(caller.Call.Env)}
	spec.Borrow = func() (harness.NativeSession, error) { return sharer.Share(latest, where) }
	spec.OnBorrowFailed = sup.startAfresh
}

func lastWritten(native harness.NativeSession) time.Time {
	info, err := os.Stat(native.Transcript)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// startAfresh replaces a session that could not continue another login's conversation with one that starts from the packet.
func (sup *Supervisor) startAfresh(s *session.Session) {
	ctx := sup.shared.Lifetime
	if ctx.Err() != nil {
		return
	}
	params := api.SwitchParams{StartParams: api.StartParams{Harness: s.Info().Name, Model: s.Spec().Model}, Fresh: true}
	// The switch runs in the background, because it waits for s to stop.
	sup.shared.Workers.Go(func() {
		if _, err := sup.switchFrom(ctx, ownerOf(s), params, s); err != nil {
			log.Printf("start %s afresh: %v", params.Harness, err)
		}
	})
}
