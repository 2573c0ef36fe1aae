// Package trials tests `stepseal trial` through the built binary, with shell
// scripts as agents.
package trials
