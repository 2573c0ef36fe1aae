package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// documentExtension marks a transcript of the older format: one JSON object, which is rewritten at every change.
const documentExtension = ".json"

// errDamaged says that the rest of a document cannot be read.
var errDamaged = errors.New("the document is damaged")

// readDocument reads a transcript of the older format from its start, unless it is unchanged since the cursor.
func (r *reader) readDocument(path string, from harness.Cursor) (harness.TranscriptRead, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return harness.TranscriptRead{Next: from}, nil
	}
	if err != nil {
		return harness.TranscriptRead{}, err
	}
	read := harness.TranscriptRead{Next: harness.Cursor(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))}
	if read.Next == from {
		return read, nil
	}
	err = visitDocument(path, r.take)
	if errors.Is(err, errDamaged) {
		read.Warnings = []string{filepath.Base(path) + " is cut short or damaged, so only its start was read"}
	} else if err != nil {
		return read, err
	}
	return read, r.release(row{})
}

// visitDocument passes visit the rows that the current format would have: the header, and then each message.
func visitDocument(path string, visit func(row) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // Opening a named pipe would block.
		return errDamaged
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return errDamaged
	}
	for decoder.More() {
		name, _ := decoder.Token() // After an error here, the next call fails too.
		if name == "messages" {
			if err := visitMessages(decoder, visit); err != nil {
				return err
			}
			continue
		}
		var value any
		if decoder.Decode(&value) != nil {
			return errDamaged
		}
		text, _ := value.(string)
		switch name {
		case "sessionId":
			err = visit(row{Session: text})
		case "kind":
			err = visit(row{Kind: text})
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return errDamaged
	}
	return nil
}

func visitMessages(decoder *json.Decoder, visit func(row) error) error {
	if token, _ := decoder.Token(); token != json.Delim('[') {
		return errDamaged
	}
	for decoder.More() {
		var data json.RawMessage
		var message row
		if decoder.Decode(&data) != nil || !jsonl.Unmarshal(data, &message) {
			return errDamaged
		}
		if err := visit(message); err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return errDamaged
	}
	return nil
}
