package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// releaseDir holds two files for each release. RELEASE.txt lists what the release
// offered to users and programs. RELEASE.zip holds state that it wrote, which the
// tests in that package open.
const releaseDir = "../internal/e2e/scripts/testdata/formats"

var release = flag.String("release", "", "record what this build offers under this `name`")

const listHeader = `# What release %s offered. Every later build must offer all of it. Never edit this file.
# A line is "KIND SUBJECT: ENTRY ENTRY...". In a path, [] is any element of a list and * is any key of a map.
`

// entry is one thing that stepseal offers, such as the flag --why of `stepseal reject`.
type entry struct {
	subject string // the kind of entry and what it belongs to: "flag stepseal reject"
	name    string // has no spaces: "--why=VALUE"
}

func (e entry) String() string { return e.subject + ": " + e.name }

// offer is the set of all entries of one build.
type offer map[entry]bool

func (o offer) add(subject string, names ...string) {
	for _, name := range names {
		o[entry{subject, name}] = true
	}
}

// String returns the offer as sorted text, with a line for each subject.
func (o offer) String() string {
	names := map[string][]string{}
	for e := range o {
		names[e.subject] = append(names[e.subject], e.name)
	}
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[subject])
		fmt.Fprintf(&text, "%s: %s\n", subject, strings.Join(names[subject], " "))
	}
	return text.String()
}

// readList returns the entries of a release's list, in order.
func readList(t *testing.T, path string) []entry {
	text, err := os.ReadFile(path)
	must(t, err)
	var entries []entry
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		subject, names, found := strings.Cut(line, ": ")
		if !found {
			t.Fatalf("%s has an unreadable line: %q", path, line)
		}
		for name := range strings.FieldsSeq(names) {
			entries = append(entries, entry{subject, name})
		}
	}
	return entries
}

// recordList writes a release's list. It refuses to replace one.
func recordList(t *testing.T, name string, current offer) {
	file, err := os.OpenFile(filepath.Join(releaseDir, name+".txt"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	must(t, err)
	_, err = file.WriteString(fmt.Sprintf(listHeader, name) + current.String())
	must(t, err)
	must(t, file.Close())
}

// This test keeps the promise that programs keep working: what a release offered
// may be added to, but is never renamed or removed.
func TestEveryReleasedInterfaceIsStillOffered(t *testing.T) {
	current := currentOffer(t)
	if *release != "" {
		recordList(t, *release, current)
	}
	lists, err := filepath.Glob(filepath.Join(releaseDir, "*.txt"))
	must(t, err)
	if len(lists) == 0 {
		t.Fatalf("%s has no release's list", releaseDir)
	}
	for _, list := range lists {
		for _, promised := range readList(t, list) {
			if !current[promised] {
				t.Errorf("%s promises %q, which is no longer offered", filepath.Base(list), promised)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
