// Package unattended tests `stepseal run` through the built binary, with shell
// scripts as planner, executor and auditor.
package unattended
