package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/session/api"
)

func initCommand(a *app) *cobra.Command {
	cmd := newCommand("init", "Write a configuration file that lists every setting")
	cmd.Long = cmd.Short + `.

The file is .stepseal/config.toml. You do not need one to use stepseal.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Init, api.None{}, func(p *page, t api.Trusted) {
			if t.Created {
				p.line("Wrote %s. After editing it, run `stepseal trust`.", t.Path)
			} else {
				p.line("%s is already there, and was left as it is.", t.Path)
			}
		})
	}
	return withWriteFlags(a, cmd)
}

func trustCommand(a *app) *cobra.Command {
	cmd := newCommand("trust", "Allow the repository's own settings to take effect")
	cmd.Long = cmd.Short + `.

This covers .stepseal/config.toml and the routing policy, as they are now. They
can name commands, so read them first. After any change they need your trust
again.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Trust, api.None{}, func(p *page, t api.Trusted) {
			writeTrustedFile(p, t.Path, t.Content)
			writeTrustedFile(p, t.PolicyPath, t.Policy)
			for _, unknown := range t.Unknown {
				p.line("warning: %s", unknown)
			}
		})
	}
	return withWriteFlags(a, cmd)
}

// writeTrustedFile shows a file that was just trusted. The path is empty if there is no such file.
func writeTrustedFile(p *page, path, content string) {
	if path != "" {
		p.block("  | ", content)
		p.line("%s is in force until it changes.", path)
	}
}
