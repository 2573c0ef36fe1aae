package host

import (
	"context"
	"io"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/fsck"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/backup"
	"github.com/stepseal/stepseal/session/config"
)

func addUpkeepMethods(m methodTable) {
	handle(m, api.Fsck, func(ctx context.Context, r *request, p api.FsckParams) (view.Health, error) {
		return fsck.Run(ctx, r.ctl, r.Call, p.Repair)
	})
	handle(m, api.Backup, writeBackup)
	handle(m, api.Forget, forgetText)
	handle(m, api.GC, collectGarbage)
	handle(m, api.UnsavedWork, func(_ context.Context, r *request, _ api.None) ([]string, error) {
		return task.UnsavedWork(r.ctl)
	})
	handleOnce(m, api.Init, checkVersion(initConfig))
	handleOnce(m, api.Trust, checkVersion(trustConfig))
}

func writeBackup(ctx context.Context, r *request, path contract.Path) (view.Backup, error) {
	// An agent may not ask, because the host writes the file outside any sandbox that the agent is in.
	if err := r.Call.Actor.MustBePerson("write a backup"); err != nil {
		return view.Backup{}, err
	}
	taskCount := len(r.host.store.Contracts())
	source := backup.Source{
		Worktree: r.Call.Worktree,
		StateDir: r.host.Home.StateDir,
		Dump:     func(ctx context.Context, w io.Writer) (map[string]string, error) { return r.ctl.Dump(ctx, r.Call, w) },
	}
	written, err := source.Write(ctx, string(path))
	if err != nil {
		return view.Backup{}, err
	}
	written.Tasks = taskCount
	return written, nil
}

func initConfig(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.Call.Actor.MustBePerson("write the configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := r.repository()
	created, err := repo.Init()
	if err != nil {
		return api.Trusted{}, err
	}
	return api.Trusted{Path: repo.Path(), Created: created}, nil
}

// trustConfig trusts the repository's routing policy and its configuration. At least one of them must exist.
func trustConfig(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.Call.Actor.MustBePerson("trust a configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := r.repository()
	policy, err := repo.TrustPolicy()
	if err != nil {
		return api.Trusted{}, err
	}
	var trusted api.Trusted
	if policy != "" {
		trusted.Policy = redact.Plain(policy)
		trusted.PolicyPath = repo.PolicyPath()
	}

	content, err := repo.Trust()
	if policy != "" && fault.Is(err, fault.NotFound) {
		return trusted, nil
	}
	if err != nil {
		return api.Trusted{}, err
	}
	// With no environment the user's own file is not read, so only the repository's unknown keys are listed.
	cfg, err := config.Load(nil, repo)
	if err != nil {
		return api.Trusted{}, err
	}
	trusted.Path = repo.Path()
	trusted.Content = redact.Plain(content)
	trusted.Unknown = cfg.Unknown
	return trusted, nil
}
