package shell

import (
	"os/exec"
	"testing"
)

func TestMaskAgreesWithTheShell(t *testing.T) {
	for line, want := range map[string]string{
		"false":                          "",
		"false && echo ok":               "",
		"false | grep -q ok":             "",
		"false || { echo no; exit 1; }":  "",
		"false || exit 1; echo ok":       "",
		"set -e; false; echo ok":         "",
		"echo start | cat; false":        "",
		"echo start | tail -1 && false":  "",
		"! true | cat":                   "",
		"false 2>&1 | tail -20":          "| tail",
		"cd . && false | sort | head":    "| head",
		"false | tee && echo ok":         "| tee",
		"false || true":                  "|| true",
		"false && echo ok || echo wrong": "|| echo",
		"false; echo $?":                 "; echo",
		"false; exit 0":                  "; exit 0",
		"false || exit 0":                "|| exit 0",
		"false || /bin/true":             "|| /bin/true",
		"false | wc -l":                  "| wc",
		"false &":                        "&",
	} {
		if got := MaskingSuffix(line); got != want {
			t.Errorf("Mask(%q) = %q, want %q", line, got, want)
		}
		passes := exec.Command("sh", "-c", line).Run() == nil
		if passes != (want != "") {
			t.Errorf("%q passes in sh: %v", line, passes)
		}
	}
}
