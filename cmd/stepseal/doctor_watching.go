package main

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"

	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

// writeWatching says whether edits are found by watching files or by scanning them, and why.
func writeWatching(ctx context.Context, a *app, p *page, repo *repository) {
	folders, err := callRunningHost(ctx, a, api.WatchedFolders, api.None{})
	if errors.Is(err, errNoHost) {
		folders, err = tryWatching(ctx, repo)
	}
	if err != nil {
		p.line("Edits are found by scanning: %v", err)
		return
	}
	p.line("Edits are found by watching %s with inotify.", english.Plural(folders, "folder", ""))
}

// tryWatching does what a host would do, so that doctor need not start one.
func tryWatching(ctx context.Context, repo *repository) (folders int, err error) {
	w, err := workspace.Find(ctx, repo.Root)
	if err != nil {
		return 0, err
	}
	tracker := workspace.NewTracker("")
	defer tracker.Reset()
	tracker.SetOn(repo.config.WatchFiles)
	return tracker.Status(ctx, w)
}
