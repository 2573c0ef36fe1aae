// Package doctor says, for each harness, what has been proven to work here and
// what has not. It starts no agent: a proof is something that a real session did.
package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/harness"
)

// Status is how a proof stands.
type Status string

// Unproven is not a failure: it has not been tried.
const (
	Proven   Status = "proven"
	Unproven Status = "unproven"
	Failed   Status = "failed"
)

// Finding is one proof of one harness.
type Finding struct {
	Proof  Proof  `json:"proof"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is all the findings on one harness.
type Report struct {
	Harness  string    `json:"harness"`
	Version  string    `json:"version"`
	Tested   string    `json:"tested"`
	Findings []Finding `json:"findings"`
}

// Examine reports on a harness. command is its resolved command, or missing says why there is none.
func Examine(ctx context.Context, l *History, info harness.Info, command, env []string, missing error) Report {
	r := Report{Harness: info.Name, Tested: info.Tested, Findings: []Finding{{Proof: Defined, Status: Proven, Detail: info.Title}}}
	if missing != nil {
		e := fault.From(missing)
		r.Findings = append(r.Findings, Finding{Proof: Installed, Status: Failed, Detail: e.Message, Fix: e.Hint})
	} else {
		r.Findings = append(r.Findings, r.installed(ctx, info, command, env))
	}
	for _, proof := range []Proof{Launched, Delivered, Heard, Called, Sealed, Stopped} {
		if info.Hooks || proof == Launched || proof == Sealed || proof == Stopped || !l.sighting(info.Name, proof).At.IsZero() {
			r.Findings = append(r.Findings, finding(info, proof, l.sighting(info.Name, proof)))
		}
	}
	return r
}

func (r *Report) installed(ctx context.Context, info harness.Info, command, env []string) Finding {
	f := Finding{Proof: Installed, Status: Proven, Detail: command[0]}
	if info.Tested == "" {
		return f
	}
	var err error
	r.Version, err = Version(ctx, command, env)
	switch {
	case err != nil:
		f.Status, f.Detail = Failed, fmt.Sprintf("%s --version: %v", command[0], err)
		f.Fix = fmt.Sprintf("install it again with `%s`", info.Install)
	case r.Version == info.Tested:
		f.Detail += ", version " + r.Version + ", as tested"
	default:
		f.Detail += fmt.Sprintf(", version %s; tested with %s, so what it reports differently shows as unknown", r.Version, info.Tested)
	}
	return f
}

func finding(info harness.Info, proof Proof, seen LastSeen) Finding {
	switch {
	case seen.At.IsZero():
		return Finding{Proof: proof, Status: Unproven, Detail: "not seen yet", Fix: howToProve(info, proof)}
	case seen.Failure != "":
		return Finding{Proof: proof, Status: Failed, Detail: seen.Failure + ", " + view.Ago(seen.At, time.Now()), Fix: howToMend(info, proof)}
	}
	return Finding{Proof: proof, Status: Proven, Detail: view.Ago(seen.At, time.Now())}
}

func howToProve(info harness.Info, proof Proof) string {
	return map[Proof]string{
		Launched:  fmt.Sprintf("run `stepseal %s`", info.Name),
		Delivered: "send it a prompt while there is a task",
		Heard:     "send it a prompt",
		Called:    "ask it to call the stepseal tool `resume`",
		Sealed:    "have it claim a step whose check passes",
		Stopped:   "end a session, with `stepseal session stop`",
	}[proof]
}

func howToMend(info harness.Info, proof Proof) string {
	if proof == Heard {
		return fmt.Sprintf("check that its settings do not turn hooks or plugins off, or install the tested version, %s", info.Tested)
	}
	return fmt.Sprintf("read its last screen with `stepseal session screen`, and check that %s runs by itself", info.Title)
}
