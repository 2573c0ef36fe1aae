package terminal

import (
	"context"
	"sync"
)

// queue passes items in order to one consumer, which takes them in batches. Items
// that are added together are never dropped in part, so the queue can exceed its
// limit by one addition.
type queue[T any] struct {
	limit int
	// fastPath, if set, does the consumer's work on as many items as it can without
	// blocking, and returns how many. That saves waking another thread. It is used
	// only while the consumer is idle, which keeps the items in order.
	fastPath func([]T) int

	mu           sync.Mutex
	changed      sync.Cond
	items        []T
	consumerIdle bool
	closed       bool
}

func newQueue[T any](limit int) *queue[T] {
	q := &queue[T]{limit: limit}
	q.changed.L = &q.mu
	return q
}

// tryPut adds items if there is room. It returns ErrBusy if not, and ErrExited
// once the queue is closed.
func (q *queue[T]) tryPut(items []T) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.add(items)
}

// put is like tryPut, but first waits for room for as long as ctx lasts.
func (q *queue[T]) put(ctx context.Context, items []T) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isFull() {
		stop := context.AfterFunc(ctx, q.wake)
		defer stop()
	}
	for q.isFull() && !q.closed && ctx.Err() == nil {
		q.changed.Wait()
	}
	return q.add(items)
}

func (q *queue[T]) isFull() bool { return len(q.items) >= q.limit }

// add is called with q.mu held.
func (q *queue[T]) add(items []T) error {
	switch {
	case q.closed:
		return ErrExited
	case q.isFull():
		return ErrBusy
	}
	if q.fastPath != nil && q.consumerIdle && len(q.items) == 0 {
		consumed := q.fastPath(items)
		items = items[consumed:]
	}
	if len(items) > 0 {
		q.items = append(q.items, items...)
		q.changed.Broadcast()
	}
	return nil
}

// batches is the consumer's iterator. It ends once the queue is closed and empty.
func (q *queue[T]) batches(yield func([]T) bool) {
	for {
		batch := q.take()
		if batch == nil || !yield(batch) {
			return
		}
	}
}

// take waits for items and returns them all, or nil once the queue is closed
// and empty.
func (q *queue[T]) take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.consumerIdle = true
	for len(q.items) == 0 && !q.closed {
		q.changed.Wait()
	}
	items := q.items
	q.items = nil
	q.consumerIdle = false
	q.changed.Broadcast()
	return items
}

func (q *queue[T]) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changed.Broadcast()
}

func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}
