package workspace

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// PushRemote returns the remote that `git push` would send a branch to.
func PushRemote(ctx context.Context, w *Worktree, branch string) (string, error) {
	own, ownErr := readConfig(ctx, w.git(), "branch."+branch+".pushRemote")
	common, commonErr := readConfig(ctx, w.git(), "remote.pushDefault")
	if err := errors.Join(ownErr, commonErr); err != nil || own != "" || common != "" {
		return cmp.Or(own, common), err
	}
	return DefaultRemote(ctx, w)
}

// Fork says that a branch is pushed to one repository, and proposed to another.
type Fork struct {
	Owner string // of the repository that is pushed to
	Base  string // OWNER/NAME of the one that gets the pull request
}

// hostedRepository matches a URL, or the short form for ssh, that ends in an owner and a name.
var hostedRepository = regexp.MustCompile(`^(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)([^/]+/[^/]+?)(?:\.git)?/?$`)

// FindFork returns the zero value unless a remote is a fork. It chooses the base as gh does: the
// repository of `gh repo set-default`, or else that of the remote upstream, github or origin.
func FindFork(ctx context.Context, w *Worktree, remote string) (Fork, error) {
	records, err := w.git().records(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(url|pushurl|gh-resolved)$`)
	if err != nil && !isNegativeAnswer(err) {
		return Fork{}, err
	}
	repositories := map[string]string{} // by the key of the URL
	var candidates []string
	var chosen string
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		prefix, isResolution := strings.CutSuffix(key, ".gh-resolved")
		match := hostedRepository.FindStringSubmatch(value)
		switch {
		case isResolution && value == "base":
			candidates = append(candidates, prefix+".url")
		case isResolution:
			chosen = value
		case match != nil:
			repositories[key] = match[1]
		}
	}
	for _, key := range slices.Concat(candidates, []string{"remote.upstream.url", "remote.github.url", "remote.origin.url"}) {
		chosen = cmp.Or(chosen, repositories[key])
	}

	pushed := cmp.Or(repositories["remote."+remote+".pushurl"], repositories["remote."+remote+".url"])
	if pushed == "" || chosen == "" || strings.EqualFold(pushed, chosen) {
		return Fork{}, nil
	}
	owner, _, _ := strings.Cut(pushed, "/")
	return Fork{Owner: owner, Base: chosen}, nil
}
