package copies

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/sandbox"
)

// Environment adjusts the environment of a program that runs in the copy.
func (c *Copy) Environment(environ []string) []string {
	environ = slices.Clone(environ)
	if !c.isMounted() {
		environ = c.repointVariables(environ)
	} else if temp := env.Get(environ, "TMPDIR"); temp != "" && sandbox.Contains(c.root(), temp) {
		environ = append(environ, "TMPDIR="+c.cacheDir()) // The mount hides the user's own.
	}
	// pnpm would choose a new store for a folder that it cannot make hard links in, and then refuse to install.
	if store := pnpmStore(c.root()); store != "" {
		environ = append(environ, "pnpm_config_store_dir="+store, "npm_config_store_dir="+store)
	}
	// Without this, pnpm takes its locks in /tmp, which a sandbox does not let it write.
	if exists(filepath.Join(c.Dir, "pnpm-lock.yaml")) && env.Get(environ, "XDG_RUNTIME_DIR") == "" {
		environ = append(environ, "XDG_RUNTIME_DIR="+c.cacheDir())
	}
	return append(environ, c.privateCaches()...)
}

// pnpmStore returns the store from which pnpm installed the project at root, or "" if it did not.
func pnpmStore(root string) string {
	record, _ := os.ReadFile(filepath.Join(root, "node_modules", ".modules.yaml")) // Other installers write no such file.
	match := regexp.MustCompile(`(?m)^\s*"?storeDir"?: ["']?(/.*)/v\d+["']?,?$`).FindSubmatch(record)
	if match == nil {
		return ""
	}
	return string(match[1])
}

// repointVariables makes the variables that name folders of the project, such as PATH
// with an active virtual environment, name the copy's.
func (c *Copy) repointVariables(environ []string) []string {
	rewriter := c.newPathRewriter()
	for i, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		isToolPath := strings.HasSuffix(name, "PATH") || name == "VIRTUAL_ENV" || name == "CONDA_PREFIX"
		if isToolPath {
			environ[i] = name + "=" + c.repointList(rewriter, value)
		}
	}
	// Python looks here before it follows an editable install.
	if sources, _ := c.outsideEditables(); len(sources) > 0 {
		sources = append(filepath.SplitList(env.Get(environ, "PYTHONPATH")), sources...)
		environ = append(environ, "PYTHONPATH="+strings.Join(sources, ":"))
	}
	return environ
}

// repointList repoints each folder in a list that the copy has too. If the project is the
// user's home folder, the others are where the user's tools are.
func (c *Copy) repointList(rewriter pathRewriter, list string) string {
	dirs := strings.Split(list, ":")
	for i, dir := range dirs {
		if inCopy := rewriter.rewrite(dir); exists(inCopy) {
			dirs[i] = inCopy
		}
	}
	return strings.Join(dirs, ":")
}

// privateCaches returns the variables that keep the copy away from caches that go by a
// file's path and time. Through one of those, the copy could run what was built from the
// user's code, and the user's tree what was built from the copy's.
func (c *Copy) privateCaches() []string {
	var variables []string
	hasCompiledFiles := slices.ContainsFunc(c.Files(), func(name string) bool { return strings.HasSuffix(name, ".pyc") })
	if hasCompiledFiles || env.Get(c.options.Env, "PYTHONPYCACHEPREFIX") != "" {
		variables = append(variables, "PYTHONPYCACHEPREFIX="+filepath.Join(c.cacheDir(), "python"))
	}
	return append(variables, PrivateCargoDirs(c.root(), c.options.Env, filepath.Join(c.cacheDir(), "cargo"))...)
}

// PrivateCargoDirs returns the variables that send Cargo's products to dir, if the user's
// settings would send those of the project at root to a folder outside it.
func PrivateCargoDirs(root string, environ []string, dir string) []string {
	var variables []string
	isSet := func(name string) bool { return env.Get(environ, name) != "" }
	if isSet("CARGO_TARGET_DIR") || isSet("CARGO_BUILD_TARGET_DIR") || cargoBuildsOutside(root, environ, "target-dir") {
		variables = append(variables, "CARGO_TARGET_DIR="+dir)
	}
	if isSet("CARGO_BUILD_BUILD_DIR") || cargoBuildsOutside(root, environ, "build-dir") {
		variables = append(variables, "CARGO_BUILD_BUILD_DIR="+dir)
	}
	return variables
}

// cargoBuildsOutside reports whether one of Cargo's configuration files sets key to a folder outside the project.
func cargoBuildsOutside(root string, environ []string, key string) bool {
	setting := regexp.MustCompile(`(?m)^[^#]*\b` + key + `\s*=\s*["']([^"']*)`)
	dirs := []string{cargoHome(environ)}
	for dir := root; dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Join(dir, ".cargo"))
	}
	for _, dir := range dirs {
		for _, name := range []string{"config.toml", "config"} {
			content, _ := os.ReadFile(filepath.Join(dir, name)) // Most of these files do not exist.
			match := setting.FindSubmatch(content)
			if match == nil {
				continue
			}
			isProjectsOwn := filepath.Dir(dir) == root && filepath.IsLocal(string(match[1])) && match[1][0] != '{'
			if !isProjectsOwn {
				return true
			}
		}
	}
	return false
}

func cargoHome(environ []string) string {
	return cmp.Or(env.Get(environ, "CARGO_HOME"), filepath.Join(env.Get(environ, "HOME"), ".cargo"))
}
