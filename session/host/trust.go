package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

func (h *Host) initConfig(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.call.Actor.MustBePerson("write the configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := h.repository(r)
	created, err := repo.Init()
	return api.Trusted{Path: repo.Path(), Created: created}, err
}

func (h *Host) trust(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.call.Actor.MustBePerson("trust a configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := h.repository(r)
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
	} else if err != nil {
		return api.Trusted{}, err
	}
	cfg, err := config.Load(nil, repo)
	trusted.Path = repo.Path()
	trusted.Content = redact.Plain(content)
	trusted.Unknown = cfg.Unknown
	return trusted, err
}
