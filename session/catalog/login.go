package catalog

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

// Info describes the harness. A second login has a name and a title of its own.
func (h Harness) Info() harness.Info {
	info := h.Adapter.Info()
	if h.login != "" {
		info.Name = h.login
		info.Aliases = nil
		info.Title = fmt.Sprintf("%s (%s)", info.Title, h.login)
	}
	return info
}

// withLogins adds a harness for each table of the configuration that extends another. It starts with the other's settings.
func (c Catalog) withLogins(environ []string, tables map[string]config.Harness) Catalog {
	bases := slices.Clone(c)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		settings := tables[name]
		if settings.Extends == "" {
			continue
		}
		if i := bases.index(name); i >= 0 {
			c[c.index(name)].problem = fault.New(fault.Usage, "[harness.%s] cannot extend another harness, because that name is taken", name).
				Try("rename it, like [harness.%s-work]", name)
			continue
		}
		login, err := bases.Find(settings.Extends)
		if err != nil {
			login = Custom([]string{name})
			login.problem = fmt.Errorf("[harness.%s] extends %q: %w", name, settings.Extends, err)
		} else {
			login.login = name
			login.apply(environ, settings)
		}
		c = slices.Insert(c, len(c)-1, login) // The shell stays last.
	}
	return c
}

// expandVariables returns set_env as NAME=VALUE entries. As in a shell, a value may start with ~/ and name other variables.
func expandVariables(environ []string, variables map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.HasPrefix(value, "~/") {
			value = "${HOME}" + value[1:]
		}
		entries = append(entries, name+"="+os.Expand(value, func(other string) string { return env.Get(environ, other) }))
	}
	return entries
}

// Environment returns the user's environment with the harness's own variables in place of theirs.
func (h Harness) Environment(environ []string) []string {
	kept := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(h.SetEnv, func(own string) bool { return strings.HasPrefix(own, name+"=") })
	})
	for _, entry := range h.SetEnv {
		if _, value, _ := strings.Cut(entry, "="); value != "" { // An empty value removes the variable.
			kept = append(kept, entry)
		}
	}
	return kept
}
