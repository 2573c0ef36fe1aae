package screen

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	kilobyte := strings.Repeat("x", 1000)
	same := func(output string) func(int) string { return func(int) string { return output } }
	link := func(i int) string { return fmt.Sprintf("\x1b]8;;%d%s\ax", i, strings.Repeat(kilobyte, 7)) }
	for _, tc := range []struct {
		name, start string
		next        func(i int) string
		times, mib  int
	}{
		{"plain history", "", same(kilobyte[:100] + "\r\n"), 2 * maxHistoryRows, 3},
		{"colored history", "", same(strings.Repeat("\x1b[38;2;1;2;3mword\x1b[m ", 13) + "\r\n"), 2 * maxHistoryRows, 5},
		{"the alternate screen", "\x1b[?1049h", same(kilobyte[:100] + "\r\n"), 2 * maxHistoryRows, 1},
		{"an endless title", "\x1b]0;", same(kilobyte), 5000, 2},
		{"an endless DCS", "\x1bP", same(kilobyte), 5000, 1},
		{"an endless cluster", "e", same(strings.Repeat("\u0301", 100)), 1000, 1},
		{"links in one cell", "", func(i int) string { return "\r" + link(i) }, 1000, 1},
		{"links in history", "", func(i int) string { return link(i) + "\r\n" }, 5000, 30},
		{"uncollected replies", "", same(strings.Repeat("\x1b[>q", 100)), 3000, 2},
		{"uncollected signals", "", same("\x1b]9;" + kilobyte + "\a"), 5000, 2},
		{"uncollected statuses", "", same("\x1b]7501;state=idle\a"), 50_000, 1},
		{"stacks", "", same(strings.Repeat("\x1b[>1u\x1b[22t", 100)), 1000, 1},
	} {
		before := heapInUse()
		s := newScreen(120, 40, tc.start)
		for i := range tc.times {
			write(s, tc.next(i))
		}
		if grew := heapInUse() - before; grew > tc.mib<<20 {
			t.Errorf("%s: holds %d bytes, want at most %d MiB", tc.name, grew, tc.mib)
		}
		runtime.KeepAlive(s)
	}
}

func TestRedrawnRowKeepsItsLinksAndClusters(t *testing.T) {
	s := newScreen(6, 1, "")
	var want string
	for i := range 2000 {
		want = fmt.Sprintf("\x1b]8;;%d\x1b\\a\u0302\x1b]8;;\x1b\\", i)
		write(s, "\x1b[3G"+want)
		if i == 5 {
			write(s, "\r\x1b]8;;kept\x1b\\e\u0301")
		}
	}
	if got := s.ANSI(0); got != "\x1b]8;;kept\x1b\\e\u0301\x1b]8;;\x1b\\ "+want {
		t.Errorf("got %q", got)
	}
}

func TestAnyFrameFitsInAMessage(t *testing.T) {
	link := "\x1b]8;;" + strings.Repeat("x", 7000) + "\a"
	s := newScreen(300, 40, link)
	for y := range 40 {
		for x := 0; x < 300; x += 2 {
			write(s, fmt.Sprintf("\x1b[%d;%dHa", y+1, x+1))
		}
	}
	frame, _ := s.NewView().Frame()
	size := MaxSignals
	for _, r := range frame.Rows {
		size += len(r.Text)
	}
	if size > pane.MaxMessage {
		t.Errorf("frame takes %d bytes", size)
	}
}

func TestFloodAllocatesNothing(t *testing.T) {
	lines := []byte(strings.Repeat("│ \x1b[1;38;5;99mfunc\x1b[m main() {}\r\n", 1000))
	s := newScreen(120, 40, strings.Repeat(string(lines), 30))
	if allocs := testing.AllocsPerRun(20, func() { _, _ = s.Write(lines) }); allocs > 0 {
		t.Errorf("%v allocations per 1000 lines", allocs)
	}
}
