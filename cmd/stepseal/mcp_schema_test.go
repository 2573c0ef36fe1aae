package main

import (
	"bytes"
	"encoding/json"
	"testing"
)

// portableSchema has every keyword that a tool's schema may use.
type portableSchema struct {
	Type        string                    `json:"type"`
	Description string                    `json:"description"`
	Required    []string                  `json:"required"`
	Items       *portableSchema           `json:"items"`
	Properties  map[string]portableSchema `json:"properties"`
}

func TestToolSchemasUseOnlyWhatEveryProviderTakes(t *testing.T) {
	var check func(path string, s portableSchema)
	check = func(path string, s portableSchema) {
		if s.Type == "" || (s.Type == "array") != (s.Items != nil) || (s.Type == "object") != (s.Properties != nil) {
			t.Errorf("%s is incomplete: %+v", path, s)
		}
		if s.Items != nil {
			check(path+"[]", *s.Items)
		}
		for name, property := range s.Properties {
			check(path+"."+name, property)
		}
	}
	for name, encoded := range listedSchemas(t) {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		var s portableSchema
		if err := decoder.Decode(&s); err != nil {
			t.Errorf("%s: %v in %s", name, err, encoded)
		}
		check(name, s)
	}
}
