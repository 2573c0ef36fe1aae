package round

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/api"
)

// usualVariables are those that tools need and that hold no secret. Any other is
// left out unless it is named, since a secret's name need not show what it is.
var usualVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "CI",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_GLOBAL",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "GOPRIVATE", "CGO_*",
	"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH",
	"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
}

// environment is all that a program in a place is given. own names its credentials.
func (p *pass) environment(at *place, role string, own []string) []string {
	names := slices.Concat(usualVariables, p.Config.Run.Env, p.Scope().Secrets, own)
	environ := slices.DeleteFunc(env.Clean(p.Call.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == api.EnvSocket || !slices.ContainsFunc(names, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // A malformed pattern names nothing.
			return matched
		})
	})
	port := strconv.Itoa(at.port)
	return append(environ, "PWD="+at.Dir, "TMPDIR="+at.temp(), "PORT="+port, "STEPSEAL_PORT="+port,
		"STEPSEAL_STEP="+p.Ticket.Round.Step.String(), api.EnvRole+"="+role, api.EnvAgent+"="+role)
}
