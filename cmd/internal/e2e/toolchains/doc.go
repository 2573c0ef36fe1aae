// Package toolchains takes small real projects through `stepseal run`, with their real
// package managers and test runners. It needs the conformance tag and `make runners`.
package toolchains
