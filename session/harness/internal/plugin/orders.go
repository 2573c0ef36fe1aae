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
	orderTimeout      = 20 * time.Second
	orderPollInterval = 20 * time.Millisecond
)

// Order tells a plugin to submit a prompt or, if Prompt is empty, to compact.
type Order struct {
	Prompt string `json:"prompt,omitempty"`
	// Session and Model direct the prompt. If they are empty, it goes to the conversation on screen.
	Session string `json:"session,omitempty"`
	Model   string `json:"model,omitempty"`
}

func ordersFile(runDir string) string { return filepath.Join(runDir, "order.json") }

// Queue writes the order where the launch's plugin will find it. It fails if an earlier
// order is still there, because a hard link, unlike a rename, never replaces a file.
func (o Order) Queue(runDir string) error {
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

// send queues the order and waits until the plugin has taken it. If the plugin does not
// take it in time, send removes the order, so that it is never carried out late.
func (o Order) send(ctx context.Context, runDir string) error {
	if err := o.Queue(runDir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	path := ordersFile(runDir)
	for ctx.Err() == nil {
		time.Sleep(orderPollInterval)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil // The plugin took it at the last moment.
	}
	return fault.New(fault.Failed, "stepseal's plugin in the harness does not answer; nothing was sent").Try("run `stepseal doctor`")
}

// Driver makes an adapter that embeds it a [harness.Driver].
type Driver struct{}

// Prompt submits text.
func (Driver) Prompt(ctx context.Context, runDir, text string) error {
	return Order{Prompt: text}.send(ctx, runDir)
}

// Compact starts a compaction.
func (Driver) Compact(ctx context.Context, runDir string) error { return Order{}.send(ctx, runDir) }
