package round

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/api"
)

// standardVariables are the variables that tools need and that hold no secret. Any other
// variable is passed only if it is named, because a secret can have any name.
var standardVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "CI",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_GLOBAL",
	"GIT_AUTHOR_*", "GIT_COMMITTER_*",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
}

// environment returns the variables of a program that runs in dir, before the copy adjusts them.
// extraNames are further variables to pass, such as a harness's credentials.
func (rs *roundState) environment(dir *sandboxDir, role string, extraNames []string) []string {
	return rs.variables(dir, rs.Scope(), rs.Ticket.Round.Step, role, extraNames)
}

// variables is [roundState.environment] for a program that may belong to no round.
func (r *Run) variables(dir *sandboxDir, scope contract.Scope, step contract.StepID, role string, extraNames []string) []string {
	allowed := slices.Concat(standardVariables, copies.ToolchainVariables, r.Config.Run.Env, scope.Secrets, extraNames)
	var environ []string
	for _, entry := range env.Clean(r.Call.Env) {
		name, _, _ := strings.Cut(entry, "=")
		if name != api.EnvSocket && matchesAny(allowed, name) {
			environ = append(environ, entry)
		}
	}

	port := strconv.Itoa(dir.port)
	return append(environ,
		"PWD="+dir.Dir,
		"TMPDIR="+dir.tempDir(),
		"PORT="+port,
		"STEPSEAL_PORT="+port,
		"STEPSEAL_STEP="+step.String(),
		api.EnvRole+"="+role,
		api.EnvAgent+"="+role,
	)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return matched
	})
}
