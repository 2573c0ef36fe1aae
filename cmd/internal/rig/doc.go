// Package rig runs the real stepseal binary in a world of its own: a new git
// repository, a throwaway home, and an environment built from nothing.
package rig
