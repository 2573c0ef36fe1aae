package control

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Once runs a request at most once for a key. A repeat gets the first result
// and changes nothing. A request that is refused does not use up its key.
//
// The key is saved in the same transaction as the request's write, and the
// result after it, so a crash between the two cannot cause a second write.
func (ctl *Controller) Once(ctx context.Context, call *Call, key, method string, run func() (json.RawMessage, error)) (json.RawMessage, error) {
	if key == "" {
		return run()
	}
	if err := contract.CheckLength(key); err != nil {
		return nil, err
	}
	unlock, err := ctl.keys.lock(ctx, key)
	if err != nil {
		return nil, err
	}
	defer unlock()

	first, err := ctl.store.Receipt(key)
	switch {
	case err != nil:
		return nil, err
	case first.Method != "" && first.Method != method:
		return nil, fault.New(fault.Usage, "that key was used for another command (%s)", first.Method).
			Try("give each write its own key")
	case first.Result != nil:
		return first.Result, nil
	case first.Method != "":
		return nil, fault.New(fault.Conflict, "the write with that key was made, but its answer was not saved").
			Try("`stepseal log` shows it")
	}

	call.receipt = &Receipt{Key: key, Method: method}
	result, err := run()
	if err != nil {
		return nil, err
	}
	return result, ctl.store.Commit(Write{Receipt: &Receipt{Key: key, Method: method, Result: result}})
}

// keyLocks has a lock for each request key that is in use. A request holds its
// key from start to end, so that lock comes first in the lock order.
type keyLocks struct {
	mu   sync.Mutex               // guards held; no other lock is taken while it is held
	held map[string]chan struct{} // each is closed when its request ends
}

// lock waits for any request with the same key to end.
func (k *keyLocks) lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		released, isOurs := k.tryLock(key)
		if isOurs {
			return func() { k.unlock(key) }, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (k *keyLocks) tryLock(key string) (released <-chan struct{}, isOurs bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if other, isHeld := k.held[key]; isHeld {
		return other, false
	}
	if k.held == nil {
		k.held = map[string]chan struct{}{}
	}
	k.held[key] = make(chan struct{})
	return nil, true
}

func (k *keyLocks) unlock(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.held[key])
	delete(k.held, key)
}
