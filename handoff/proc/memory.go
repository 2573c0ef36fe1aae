package proc

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// quietPeriod is how long a process must allocate next to nothing before it counts as idle.
	quietPeriod = 4 * time.Second
	// maxQuietBytes is the most that an idle process allocates in that time.
	maxQuietBytes = 256 << 10
	// minReleaseBytes is the least garbage that is worth a collection.
	minReleaseBytes = 1 << 20
)

// ReleaseMemoryWhenIdle gives free memory back to the system whenever the process falls idle, until ctx ends.
// Go would otherwise keep about twice the live heap, and a process that mostly waits would hold that for days.
func ReleaseMemoryWhenIdle(ctx context.Context) {
	ticker := time.NewTicker(quietPeriod)
	defer ticker.Stop()
	var heap heapHistory
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		if heap.shouldRelease(samples[0].Value.Uint64(), samples[1].Value.Uint64()) {
			debug.FreeOSMemory()
		}
	}
}

// heapHistory holds how many bytes the process had allocated, in all, at two earlier moments.
type heapHistory struct{ atLastLook, atLastRelease uint64 }

// shouldRelease is called once in each quiet period. If it returns true, it counts the memory as released.
func (h *heapHistory) shouldRelease(allocated, live uint64) bool {
	isIdle := allocated-h.atLastLook <= maxQuietBytes
	h.atLastLook = allocated
	// A collection takes time in proportion to the live heap, so a large heap waits for more garbage.
	isWorthwhile := allocated-h.atLastRelease >= max(minReleaseBytes, live/8)
	if !isIdle || !isWorthwhile {
		return false
	}
	h.atLastRelease = allocated
	return true
}
