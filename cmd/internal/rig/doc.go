// Package rig runs the real stepseal binary for end-to-end tests. Each test gets
// a [World]: a new git repository, a throwaway home folder, and an environment
// that inherits nothing from the machine.
package rig
