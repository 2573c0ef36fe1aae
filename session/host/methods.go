package host

import (
	"context"
	"encoding/json"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// handler serves one method. It returns a nil result if it has sent its own responses.
type handler func(context.Context, *request) (json.RawMessage, error)

// typedHandler serves a method that has parameters P and result R.
type typedHandler[P, R any] = func(context.Context, *request, P) (R, error)

// methodTable maps the name of each method to its handler. Key presses,
// commands, MCP tools and hooks all reach the services through this one table.
type methodTable map[string]handler

func newMethodTable() methodTable {
	m := methodTable{}
	addTaskMethods(m)
	addStepMethods(m)
	addInboxMethods(m)
	addCheckpointMethods(m)
	addChangesMethods(m)
	addPlanMethods(m)
	addOfferMethods(m)
	addLessonMethods(m)
	addRecordMethods(m)
	addRemoteMethods(m)
	addLandingMethods(m)
	addSessionMethods(m)
	addRoundMethods(m)
	addUpkeepMethods(m)
	addHostMethods(m)
	handle(m, api.Hook, hook)
	return m
}

// handle adds a method that is safe to repeat.
func handle[P, R any](m methodTable, method api.Method[P, R], serve typedHandler[P, R]) {
	m[string(method)] = untyped(serve)
}

// handleOnce adds a method that writes. If a request repeats the key of an
// earlier one, it gets the earlier result and changes nothing.
func handleOnce[P, R any](m methodTable, method api.Method[P, R], serve typedHandler[P, R]) {
	run := untyped(serve)
	m[string(method)] = func(ctx context.Context, r *request) (json.RawMessage, error) {
		return r.ctl.Once(ctx, r.Call, r.message.Key, r.message.Method, func() (json.RawMessage, error) { return run(ctx, r) })
	}
}

// checkVersion makes a handler refuse a caller who expects another version of
// the task. It is for writes that do not change the contract, since those that do
// are checked by the controller.
func checkVersion[P, R any](serve typedHandler[P, R]) typedHandler[P, R] {
	return func(ctx context.Context, r *request, p P) (none R, err error) {
		if err := r.ctl.CheckVersion(r.Call); err != nil {
			return none, err
		}
		return serve(ctx, r, p)
	}
}

// untyped wraps a handler so that it decodes its parameters and encodes its result.
func untyped[P, R any](serve typedHandler[P, R]) handler {
	return func(ctx context.Context, r *request) (json.RawMessage, error) {
		p, err := decodeParams[P](r)
		if err != nil {
			return nil, err
		}
		result, err := serve(ctx, r, p)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

func decodeParams[P any](r *request) (p P, err error) {
	if err := json.Unmarshal(r.message.Params, &p); err != nil {
		return p, fault.New(fault.Usage, "unreadable parameters for %s: %v", r.message.Method, err)
	}
	return p, nil
}
