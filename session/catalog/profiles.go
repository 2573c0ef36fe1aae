package catalog

import (
	"slices"
	"sync"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/profile"
)

var builtInProfiles = sync.OnceValue(func() []*profile.Profile {
	return []*profile.Profile{mustParse("copilot", assets.ProfileCopilot), mustParse("qwen", assets.ProfileQwen)}
})

func mustParse(name string, content []byte) *profile.Profile {
	p, err := profile.Parse(name, name+".toml", content)
	if err != nil {
		panic(err) // The profile is part of the binary, and every test of this package parses it.
	}
	return p
}

// withProfiles adds an adapter for each profile. A profile replaces the adapter that has its name.
func withProfiles(adapters []harness.Adapter, environ []string, profiles []*profile.Profile) []harness.Adapter {
	for _, p := range profiles {
		i := slices.IndexFunc(adapters, func(a harness.Adapter) bool {
			return a.Info().Name == p.Name || slices.Contains(a.Info().Aliases, p.Name)
		})
		if i < 0 {
			adapters = append(adapters, p.Adapter(environ))
		} else {
			adapters[i] = p.Adapter(environ)
		}
	}
	return adapters
}
