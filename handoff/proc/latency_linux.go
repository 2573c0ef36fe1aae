package proc

import (
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// shortSlice is the shortest turn on a core that a thread may ask for.
	shortSlice = 100 * time.Microsecond
	// hurryEvery is how long a thread that is new can go without one.
	hurryEvery = 2 * time.Second
)

var hurried atomic.Int64 // when, in Unix nanoseconds

// Hurry asks that this process take shorter turns on a core, and so wait less
// for one while a build has them all. Its share of the time stays the same, and
// its children are unaffected. Call it on each keystroke: it is cheap, and
// reaches any new threads. Kernels before 6.12 ignore the request.
func Hurry() {
	now := time.Now().UnixNano()
	last := hurried.Load()
	if time.Duration(now-last).Abs() > hurryEvery && hurried.CompareAndSwap(last, now) {
		go hurryThreads()
	}
}

func hurryThreads() {
	threads, _ := os.ReadDir("/proc/self/task") // It is only a hint, so no failure matters.
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		attr, err := unix.SchedGetAttr(id, 0)
		if err == nil && attr.Policy == unix.SCHED_NORMAL && attr.Nice >= 0 && attr.Runtime != uint64(shortSlice) {
			attr.Runtime = uint64(shortSlice)
			attr.Flags = unix.SCHED_FLAG_RESET_ON_FORK
			_ = unix.SchedSetAttr(id, attr, 0)
		}
	}
}
