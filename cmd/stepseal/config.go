package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/session/api"
)

func (a *app) initCommand() *cobra.Command {
	return a.writing(verb("init", "Write .stepseal/config.toml with every setting shown; optional", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.Init, api.None{}, func(p *page, t api.Trusted) {
			if t.Created {
				p.line("Wrote %s. After editing it, run `stepseal trust`.", t.Path)
			} else {
				p.line("%s is already there, and was left as it is.", t.Path)
			}
		})
	}))
}

func (a *app) trustCommand() *cobra.Command {
	return a.writing(verb("trust", "Put the repository's configuration and routing policy in force, as they are now", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.Trust, api.None{}, func(p *page, t api.Trusted) {
			for _, file := range [][2]string{{t.Path, t.Content}, {t.PolicyPath, t.Policy}} {
				if file[0] != "" {
					p.block("  | ", file[1])
					p.line("%s is in force until it changes.", file[0])
				}
			}
			for _, unknown := range t.Unknown {
				p.line("warning: %s", unknown)
			}
		})
	}))
}
