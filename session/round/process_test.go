package round

import "testing"

func TestTheReasonForARefusedOptionIsNotALineOfHelp(t *testing.T) {
	const reason, help = "Cannot use both options.\n", "Usage: agent [options]\n  -h, --help  Show help\n"
	for stderr, want := range map[string]string{reason + help: reason, reason: reason, help: help} {
		if got := withoutHelp(stderr); got != want {
			t.Errorf("%q became %q, want %q", stderr, got, want)
		}
	}
}
