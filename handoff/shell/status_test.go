package shell

import "testing"

func TestExpectsFailure(t *testing.T) {
	for line, want := range map[string]bool{
		"! pytest":                            true,
		"cd app && ! go test ./...":           true,
		"sh -c '! npm test'":                  true,
		"pytest; test $? -eq 1":               true,
		`pytest; code=$?; [ "$code" -ne 0 ]`:  true,
		"pytest || [ $? -eq 5 ]":              true,
		"if pytest; then exit 1; fi":          true,
		"pytest && exit 1 || exit 0":          true,
		"pytest | grep '1 failed'":            true,
		"go test | grep -- '--- FAIL: Tval'":  true,
		"pytest":                              false,
		"pytest || true":                      false,
		"pytest; echo $?":                     false,
		"pytest; test $? -eq 0":               false,
		"! grep -r TODO src && pytest | tail": false,
		"if ! pytest; then echo failed; fi":   false,
		"pytest | grep -E 'passed|failed'":    false,
		"go test ./... | grep -v FAIL":        false,
		"! go test ./... | grep panic":        false,
	} {
		if got := ExpectsFailure(line); got != want {
			t.Errorf("ExpectsFailure(%q) = %v", line, got)
		}
	}
}

func TestCannotFail(t *testing.T) {
	for line, want := range map[string]bool{
		"true": true, ":": true, "/bin/true": true, "exit 0": true, "echo ok && sleep 1": true, "sh -c 'echo ok'": true,
		"! true": false, "exit 1": false, "echo ok | grep -q no": false, "./true": false, "echo go && make": false,
	} {
		if got := CannotFail(line); got != want {
			t.Errorf("CannotFail(%q) = %v", line, got)
		}
	}
}
