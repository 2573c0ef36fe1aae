package control

import (
	"context"
	"encoding/json"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Once runs a request at most once for a key: a repeat gets the first result
// and changes nothing. A request that is refused does not use up its key.
//
// The key is saved in the same transaction as the request's write, and the
// result after it, so a crash between the two cannot cause a second write.
func (ctl *Controller) Once(ctx context.Context, call *Call, key, method string, do func() (json.RawMessage, error)) (json.RawMessage, error) {
	if key == "" {
		return do()
	}
	if err := contract.Bounded(key); err != nil {
		return nil, err
	}
	release, err := ctl.holdKey(ctx, key)
	if err != nil {
		return nil, err
	}
	defer release()

	first, err := ctl.store.Receipt(key)
	switch {
	case err != nil:
		return nil, err
	case first.Method != "" && first.Method != method:
		return nil, fault.New(fault.Usage, "that key was used for another command (%s)", first.Method).Try("give each write its own key")
	case first.Result != nil:
		return first.Result, nil
	case first.Method != "":
		return nil, fault.New(fault.Conflict, "the write with that key was made, but its answer was not saved").
			Try("`stepseal log` shows it")
	}
	call.receipt = &Receipt{Key: key, Method: method}
	result, err := do()
	if err != nil {
		return nil, err
	}
	return result, ctl.store.Commit(Write{Receipt: &Receipt{Key: key, Method: method, Result: result}})
}

// holdKey waits for any request with the same key to end.
func (ctl *Controller) holdKey(ctx context.Context, key string) (release func(), err error) {
	for {
		ctl.mu.Lock()
		held, busy := ctl.keys[key]
		if !busy {
			held = make(chan struct{})
			ctl.keys[key] = held
		}
		ctl.mu.Unlock()
		if !busy {
			return func() {
				ctl.mu.Lock()
				defer ctl.mu.Unlock()
				delete(ctl.keys, key)
				close(held)
			}, nil
		}
		select {
		case <-held:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
