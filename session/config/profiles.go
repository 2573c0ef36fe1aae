package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness/profile"
)

// readProfiles reads each NAME.toml in a folder. A repository cannot supply a profile.
func (c *Config) readProfiles(folder string) error {
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		name, isTOML := strings.CutSuffix(file.Name(), ".toml")
		if !isTOML || strings.HasPrefix(name, ".") { // An editor may keep a hidden copy.
			continue
		}
		path := filepath.Join(folder, file.Name())
		if name == "shell" {
			return fault.New(fault.Usage, "%s: the name shell is taken by your own shell", path).Try("rename the file")
		}
		content, err := readIfExists(path)
		if err != nil {
			return err
		}
		p, err := profile.Parse(name, path, content)
		if err != nil {
			return err
		}
		c.Profiles = append(c.Profiles, p)
	}
	return nil
}
