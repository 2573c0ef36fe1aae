package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	orderPatience = 20 * time.Second
	orderPoll     = 20 * time.Millisecond
)

// Order is what a plugin is to do: submit a prompt, or with none, compact.
type Order struct {
	Prompt string `json:"prompt,omitempty"`
	// Session and Model say where a prompt goes, if not to what is on screen.
	Session string `json:"session,omitempty"`
	Model   string `json:"model,omitempty"`
}

func ordersFile(runDir string) string { return filepath.Join(runDir, "order.json") }

// Leave puts the order where the launch's plugin will find it. It fails if an
// earlier one is still there.
func (o Order) Leave(runDir string) error {
	data, _ := json.Marshal(o) // Strings always encode.
	path := ordersFile(runDir)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	defer os.Remove(path + ".new")
	err := os.Link(path+".new", path)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Conflict, "the harness has yet to take its last order; nothing was sent").Try("try again in a moment")
	}
	return err
}

// give returns once the plugin has taken the order. One that it does not take
// is withdrawn, so that it is never obeyed late.
func (o Order) give(ctx context.Context, runDir string) error {
	if err := o.Leave(runDir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	path := ordersFile(runDir)
	for ctx.Err() == nil {
		time.Sleep(orderPoll)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fault.New(fault.Failed, "stepseal's plugin in the harness does not answer; nothing was sent").Try("run `stepseal doctor`")
}

// Driver makes an adapter that embeds it a [harness.Driver].
type Driver struct{}

// Prompt submits text.
func (Driver) Prompt(ctx context.Context, runDir, text string) error {
	return Order{Prompt: text}.give(ctx, runDir)
}

// Compact starts a compaction.
func (Driver) Compact(ctx context.Context, runDir string) error { return Order{}.give(ctx, runDir) }
