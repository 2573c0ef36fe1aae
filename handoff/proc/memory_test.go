package proc

import "testing"

func TestMemoryIsReleasedOnceAfterEachBurstOfWork(t *testing.T) {
	const kB, mB = 1 << 10, 1 << 20
	var heap heapHistory
	var total uint64
	for _, period := range []struct {
		name            string
		allocates, live uint64
		want            bool
	}{
		{"a burst", 20 * mB, 4 * mB, false},
		{"the burst goes on", mB, 4 * mB, false},
		{"the first quiet period", kB, 4 * mB, true},
		{"the second quiet period", kB, 4 * mB, false},
		{"a burst that is small for the heap", 5 * mB, 200 * mB, false},
		{"quiet after that", kB, 200 * mB, false},
		{"a large burst", 50 * mB, 200 * mB, false},
		{"quiet after the large burst", 0, 200 * mB, true},
	} {
		total += period.allocates
		if got := heap.shouldRelease(total, period.live); got != period.want {
			t.Errorf("%s: released = %v", period.name, got)
		}
	}
}
