package copies

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
)

// ToolchainVariables are patterns for the variables that configure compilers and package
// managers. Most are named in full, because the same prefixes also start the names of tokens.
var ToolchainVariables = []string{
	"CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH",
	"PKG_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR", "MACOSX_DEPLOYMENT_TARGET", "MAKEFLAGS",

	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS", "GOTOOLCHAIN", "GOWORK", "GOOS", "GOARCH",
	"GOEXPERIMENT", "GODEBUG", "GOMAXPROCS", "GO111MODULE", "CGO_*",
	"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOVCS",

	"NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "COREPACK_HOME", "COREPACK_ENABLE_*",
	"npm_config_cache", "npm_config_registry", "npm_config_userconfig", "npm_config_offline", "npm_config_store_dir",
	"NPM_CONFIG_CACHE", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_OFFLINE", "YARN_CACHE_FOLDER",

	"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHON*", "PYTEST_ADDOPTS", "PYTEST_PLUGINS",
	"PIP_CACHE_DIR", "PIP_CONFIG_FILE", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_CERT",
	"UV_CACHE_DIR", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_OFFLINE", "UV_NO_SYNC",

	"CARGO_HOME", "CARGO_BUILD_*", "CARGO_NET_*", "CARGO_PROFILE_*", "CARGO_TARGET_*", "CARGO_INCREMENTAL",
	"RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTC", "RUSTFLAGS", "RUSTDOCFLAGS", "RUST_BACKTRACE", "RUST_LOG", "RUST_TEST_THREADS",

	"JAVA_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
}

// ToolchainCaches returns the paths where the user's toolchains keep downloads and build
// results. None of them goes by a source file's path and time, so copies can share them.
//
// A path ends in a slash if it is a folder that the project at root needs, and which
// should be created if it is missing.
func ToolchainCaches(root string, environ []string) []string {
	variable := func(name string) string { return env.Get(environ, name) }
	home := variable("HOME")
	firstGoPath, _, _ := strings.Cut(variable("GOPATH"), ":")
	goPath := cmp.Or(firstGoPath, filepath.Join(home, "go"))
	cargo := cargoHome(environ)

	paths := []string{
		env.XDGDir(environ, "XDG_CACHE_HOME", ".cache") + "/",
		variable("GOCACHE") + "/",
		variable("PIP_CACHE_DIR"), variable("UV_CACHE_DIR"), variable("YARN_CACHE_FOLDER"),
	}
	addFor := func(manifest string, dirs ...string) {
		for _, dir := range dirs {
			if exists(filepath.Join(root, manifest)) {
				dir += "/"
			}
			paths = append(paths, dir)
		}
	}
	addFor("go.mod", cmp.Or(variable("GOMODCACHE"), goPath+"/pkg/mod"), goPath+"/pkg/sumdb")
	addFor("package.json", cmp.Or(variable("npm_config_cache"), variable("NPM_CONFIG_CACHE"), home+"/.npm"))
	defaultStore := cmp.Or(variable("PNPM_HOME"), env.XDGDir(environ, "XDG_DATA_HOME", ".local/share")+"/pnpm") + "/store"
	addFor("pnpm-lock.yaml", cmp.Or(pnpmStore(root), variable("npm_config_store_dir"), defaultStore))
	addFor("Cargo.toml", cargo+"/registry", cargo+"/git")
	if exists(filepath.Join(root, "Cargo.toml")) {
		// Cargo's own folder also holds programs and credentials, so only its locks and its index of the caches are named.
		paths = append(paths, cargo+"/.package-cache", cargo+"/.package-cache-mutate", cargo+"/.global-cache")
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || path == "/" })
}
