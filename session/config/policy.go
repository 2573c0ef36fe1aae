package config

import (
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// PolicyPath returns the path of the repository's routing policy.
func (r Repository) PolicyPath() string { return filepath.Join(r.Root, ".stepseal", "policy.toml") }

// Policy reads the routing policy. A policy decides which providers receive the
// code and how much is spent, so an untrusted one is an error and is not just ignored.
func (r Repository) Policy() (route.Policy, error) {
	policy, content, err := r.readPolicy()
	if err != nil {
		return policy, err
	}
	if content != nil && !r.isTrusted(content) {
		return route.Default(), UntrustedError(r.PolicyPath())
	}
	return policy, nil
}

// readPolicy returns the policy and the file's content. With no file, it returns the default policy and nil.
func (r Repository) readPolicy() (route.Policy, []byte, error) {
	content, err := readIfExists(r.PolicyPath())
	if err != nil {
		return route.Default(), nil, err
	}
	if content == nil {
		return route.Default(), nil, nil
	}
	text, err := textfile.Decode(r.PolicyPath(), content)
	if err != nil {
		return route.Default(), nil, err
	}
	policy, err := route.Parse(r.PolicyPath(), []byte(text))
	return policy, content, err
}

// TrustPolicy trusts the current content of the policy, and returns its text. If
// there is no policy, it returns "".
func (r Repository) TrustPolicy() (string, error) {
	_, content, err := r.readPolicy()
	if err != nil {
		return "", err
	}
	if content == nil {
		return "", nil
	}
	return r.recordTrust(r.PolicyPath(), content)
}
