//go:build conformance

package conformance

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["kilo"] = installKilo }

func installKilo(t *testing.T, w *rig.World) *agent {
	w.Env = append(w.Env, "KILO_TELEMETRY_LEVEL=off")
	a := installLikeOpenCode(t, w, "kilo", "@kilocode/plugin")
	a.menuKey = "6"
	a.asksWhy = "Tell Kilo what to do differently"
	a.refuse = func(s *story) {
		a.Play(a.risky)
		s.term.WaitFor(a.question)
		s.pressUntil(rig.Escape, a.asksWhy)
		s.submit(refusalWords)
	}
	return a
}
