package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/trial"
)

func TestAReportThatCannotBeSavedIsNotAnnouncedAsSaved(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "report.html"), 0o755))
	var stdout strings.Builder
	err := saveTrialReport(&app{stdout: &stdout}, &trial.Report{}, dir)
	if err == nil || stdout.Len() > 0 {
		t.Errorf("got error %v and output %q, want an error and no output", err, &stdout)
	}
}
