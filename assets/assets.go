// Package assets holds the files that are built into the binary.
package assets

import (
	"embed"
	"io/fs"
)

// Config is the default configuration, which is also its documentation.
//
//go:embed config.toml
var Config string

//go:embed demo
var demo embed.FS

// Demo is the sample project of `stepseal demo`.
func Demo() (fs.FS, error) { return fs.Sub(demo, "demo") }
