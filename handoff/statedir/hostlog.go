package statedir

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// EditHostLog replaces the content of the host's log with what edit returns. It writes the
// file in place, because the host has it open and would go on appending to a replaced one.
func EditHostLog(stateDir string, edit func([]byte) []byte) error {
	file, err := os.OpenFile(HostLog(stateDir), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	edited := edit(content)
	if bytes.Equal(edited, content) {
		return nil
	}
	if _, err := file.WriteAt(edited, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(edited))), file.Sync())
}
