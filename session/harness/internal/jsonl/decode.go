package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"

	fastjson "github.com/segmentio/encoding/json"
)

// maxBrackets bounds how deeply the fast decoder can recurse, because it has no limit of its own.
const maxBrackets = 10_000

// Unmarshal decodes JSON, and reports whether it was well formed. Versions of a harness
// differ, so a field may have an unexpected type. Such a field stays empty, and the
// others are still filled in.
func Unmarshal(data []byte, into any) bool {
	// The fast decoder takes a fraction of the time, but gives up at an unexpected type.
	brackets := bytes.Count(data, []byte("[")) + bytes.Count(data, []byte("{"))
	if brackets <= maxBrackets && fastjson.Unmarshal(data, into) == nil {
		return true
	}
	err := json.Unmarshal(data, into)
	_, isTypeMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || isTypeMismatch
}

// DecodeContent decodes a message's content. Transcripts write it either as a list of
// blocks or as a plain string, which textBlock turns into a single block.
func DecodeContent[Block any](data []byte, textBlock func(text string) Block) (blocks []Block, err error) {
	var text string
	blocks = make([]Block, 0, 1) // Most messages have one block, and the decoder would make room for ten.
	switch {
	case !bytes.HasPrefix(data, []byte(`"`)) && Unmarshal(data, &blocks):
		return blocks, nil
	case Unmarshal(data, &text):
		return []Block{textBlock(text)}, nil
	}
	return nil, errors.New("the content is not JSON")
}
