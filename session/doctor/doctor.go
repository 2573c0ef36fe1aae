// Package doctor reports which features of each harness are known to work in this
// repository. It starts no agent. Instead, real sessions record a proof whenever
// a feature works.
package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/harness"
)

// Status says whether a harness has given a proof.
type Status string

// The statuses. Unproven is not a failure; it means that the feature has not been used yet.
const (
	Proven   Status = "proven"
	Unproven Status = "unproven"
	Failed   Status = "failed"
)

// Finding is the status of one proof for one harness.
type Finding struct {
	Proof  Proof  `json:"proof"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report holds all the findings for one harness.
type Report struct {
	Harness  string    `json:"harness"`
	Version  string    `json:"version"`
	Tested   string    `json:"tested"`
	Findings []Finding `json:"findings"`
}

// Diagnose reports on a harness. command is its resolved command. If the harness
// is not installed, lookupErr says why no command was found.
func Diagnose(ctx context.Context, history *History, info harness.Info, command, env []string, lookupErr error) Report {
	report := Report{Harness: info.Name, Tested: info.TestedVersion}
	var installed Finding
	if lookupErr != nil {
		cause := fault.From(lookupErr)
		installed = Finding{Proof: Installed, Status: Failed, Detail: cause.Message, Fix: cause.Hint}
	} else {
		installed, report.Version = checkInstallation(ctx, info, command, env)
	}
	report.Findings = []Finding{{Proof: Defined, Status: Proven, Detail: info.Title}, installed}

	for _, proof := range []Proof{Launched, PacketDelivered, HookReceived, MCPCalled, Sealed, Stopped} {
		seen := history.lastSeen(info.Name, proof)
		needsHooks := proof == PacketDelivered || proof == HookReceived || proof == MCPCalled
		if needsHooks && !info.HasHooks && seen.At.IsZero() {
			continue // This harness is not expected to give the proof.
		}
		report.Findings = append(report.Findings, newFinding(info, proof, seen))
	}
	return report
}

// checkInstallation compares the installed version with the tested one, if the harness has a tested version.
func checkInstallation(ctx context.Context, info harness.Info, command, env []string) (f Finding, version string) {
	f = Finding{Proof: Installed, Status: Proven, Detail: command[0]}
	if info.TestedVersion == "" {
		return f, ""
	}
	version, err := Version(ctx, command, env)
	switch {
	case err != nil:
		f.Status = Failed
		f.Detail = fmt.Sprintf("%s --version: %v", command[0], err)
		f.Fix = fmt.Sprintf("install it again with `%s`", info.Install)
	case version == info.TestedVersion:
		f.Detail += ", version " + version + ", as tested"
	default:
		f.Detail += fmt.Sprintf(", version %s; tested with %s, so what it reports differently shows as unknown", version, info.TestedVersion)
	}
	return f, version
}

func newFinding(info harness.Info, proof Proof, seen LastSeen) Finding {
	if seen.At.IsZero() {
		return Finding{Proof: proof, Status: Unproven, Detail: "not seen yet", Fix: howToProve(info, proof)}
	}
	age := view.Ago(seen.At, time.Now())
	if seen.Failure != "" {
		return Finding{Proof: proof, Status: Failed, Detail: seen.Failure + ", " + age, Fix: howToFix(info, proof)}
	}
	return Finding{Proof: proof, Status: Proven, Detail: age}
}

func howToProve(info harness.Info, proof Proof) string {
	return map[Proof]string{
		Launched:        fmt.Sprintf("run `stepseal %s`", info.Name),
		PacketDelivered: "send it a prompt while there is a task",
		HookReceived:    "send it a prompt",
		MCPCalled:       "ask it to call the stepseal tool `resume`",
		Sealed:          "have it claim a step whose check passes",
		Stopped:         "end a session, with `stepseal session stop`",
	}[proof]
}

func howToFix(info harness.Info, proof Proof) string {
	if proof == HookReceived {
		return fmt.Sprintf("check that its settings do not turn hooks or plugins off, or install the tested version, %s", info.TestedVersion)
	}
	return fmt.Sprintf("read its last screen with `stepseal session screen`, and check that %s runs by itself", info.Title)
}
