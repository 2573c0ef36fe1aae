package config

import (
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// PolicyPath is the repository's routing policy.
func (r Repository) PolicyPath() string { return filepath.Join(r.Root, ".stepseal", "policy.toml") }

// Policy reads the routing policy. It chooses who is sent the code and what is
// spent, so one that is not trusted is refused, not passed over.
func (r Repository) Policy() (route.Policy, error) {
	policy, content, err := r.readPolicy()
	if err == nil && content != nil && !r.trusts(content) {
		return route.Default(), NotInForce(r.PolicyPath())
	}
	return policy, err
}

func (r Repository) readPolicy() (route.Policy, []byte, error) {
	content, err := read(r.PolicyPath())
	if err != nil || content == nil {
		return route.Default(), nil, err
	}
	text, err := textfile.Decode(r.PolicyPath(), content)
	if err != nil {
		return route.Default(), nil, err
	}
	policy, err := route.Parse(r.PolicyPath(), []byte(text))
	return policy, content, err
}

// TrustPolicy puts the policy in force as it is now, and returns it. With no
// policy it returns nothing.
func (r Repository) TrustPolicy() (string, error) {
	_, content, err := r.readPolicy()
	if err != nil || content == nil {
		return "", err
	}
	return r.trust(r.PolicyPath(), content)
}
