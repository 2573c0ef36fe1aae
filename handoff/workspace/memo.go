package workspace

import "sync"

// maxMemoEntries bounds the memory that one [memo] uses.
const maxMemoEntries = 4096

// memo remembers answers that were slow to get, for as long as the process lives. It
// forgets them all when it is full. The zero value is empty and safe for concurrent use.
type memo[V any] struct {
	mu      sync.Mutex // no other lock is taken while it is held
	entries map[string]V
}

func (m *memo[V]) get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.entries[key]
	return value, ok
}

func (m *memo[V]) put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil || len(m.entries) >= maxMemoEntries {
		m.entries = map[string]V{}
	}
	m.entries[key] = value
}
