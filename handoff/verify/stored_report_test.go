package verify_test

import (
	"os"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestAPassIsNotReusedOnceItsReportIsGone(t *testing.T) {
	t.Parallel()
	f := newScopedTask(t, `echo "echo 1..1; echo ok 1 - adds" >tap.sh`, nil, "sh tap.sh")
	f.Sh("echo work >outside")
	passesOnTheTree := func() []contract.Evidence {
		t.Helper()
		f.claim(1, view.Waiting)
		first, err := f.Records.Evidence(1, 1)
		controltest.Must(t, err)
		passes, err := f.Records.EvidenceOn(1, first.Tree)
		controltest.Must(t, err)
		return passes
	}

	passesOnTheTree()
	passes := passesOnTheTree()
	if len(passes) != 1 {
		t.Fatalf("with its report, the check ran %d times", len(passes))
	}
	controltest.Must(t, os.Remove(f.Path(verify.ReportFile(passes[0]))))
	if passes := passesOnTheTree(); len(passes) != 2 {
		t.Errorf("without its report, the check ran %d times", len(passes))
	}
}
