package proc

import (
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// shortSlice is the shortest scheduler time slice that a thread may request.
	shortSlice = 100 * time.Microsecond
	// requestInterval is the least time between two requests. A new thread may
	// therefore run this long with the default time slice.
	requestInterval = 2 * time.Second
)

// lastRequest is the time of the last request, in Unix nanoseconds.
var lastRequest atomic.Int64

// ReduceLatency asks the kernel to give this process shorter time slices, so that it waits
// less for a core while a build is using all of them. The process's share of CPU
// time stays the same, and its children are not affected. Call it on each keystroke:
// it is cheap, and it reaches new threads. Kernels before 6.12 ignore the request.
func ReduceLatency() {
	now := time.Now().UnixNano()
	last := lastRequest.Load()
	isDue := time.Duration(now-last).Abs() > requestInterval
	if isDue && lastRequest.CompareAndSwap(last, now) {
		go requestShortSlices()
	}
}

// requestShortSlices shortens the time slice of each of this process's threads.
// The request is only a hint, so every error is ignored.
func requestShortSlices() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		attr, err := unix.SchedGetAttr(id, 0)
		if err != nil {
			continue
		}
		isOrdinary := attr.Policy == unix.SCHED_NORMAL && attr.Nice >= 0
		if isOrdinary && attr.Runtime != uint64(shortSlice) {
			attr.Runtime = uint64(shortSlice)
			attr.Flags = unix.SCHED_FLAG_RESET_ON_FORK
			_ = unix.SchedSetAttr(id, attr, 0)
		}
	}
}
