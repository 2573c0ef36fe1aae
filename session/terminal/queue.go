package terminal

import (
	"context"
	"sync"
)

// queue passes items in order to one consumer, who takes them in batches. What
// is added together stays together, so it can exceed its limit by one addition.
type queue[T any] struct {
	limit int
	// shortcut, if set, does the consumer's work on as many items as it can
	// without blocking, and says how many. It is tried only while the consumer
	// is idle, which keeps the order, and spares waking another thread.
	shortcut func([]T) int

	mu      sync.Mutex
	changed sync.Cond
	items   []T
	idle    bool
	closed  bool
}

func newQueue[T any](limit int) *queue[T] {
	q := &queue[T]{limit: limit}
	q.changed.L = &q.mu
	return q
}

// offer adds items if there is room. It returns ErrBusy if not, and ErrExited
// once the queue is closed.
func (q *queue[T]) offer(items []T) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.add(items)
}

// put is like offer, but first waits for room for as long as ctx lasts.
func (q *queue[T]) put(ctx context.Context, items []T) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.full() {
		defer context.AfterFunc(ctx, q.wake)()
	}
	for q.full() && !q.closed && ctx.Err() == nil {
		q.changed.Wait()
	}
	return q.add(items)
}

func (q *queue[T]) full() bool { return len(q.items) >= q.limit }

func (q *queue[T]) add(items []T) error {
	switch {
	case q.closed:
		return ErrExited
	case q.full():
		return ErrBusy
	}
	if q.shortcut != nil && q.idle && len(q.items) == 0 {
		items = items[q.shortcut(items):]
	}
	if len(items) > 0 {
		q.items = append(q.items, items...)
		q.changed.Broadcast()
	}
	return nil
}

// take waits for items and returns them all, or nil once the queue is closed
// and empty.
func (q *queue[T]) take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.idle = true; len(q.items) == 0 && !q.closed; {
		q.changed.Wait()
	}
	items := q.items
	q.items = nil
	q.idle = false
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
