package contract

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Cited lists the checkpoints and the evidence that a contract names anywhere.
func (c *Contract) Cited() (checkpoints []CheckpointID, evidence []EvidenceID) {
	visitIDs(reflect.ValueOf(c), func(id any) {
		switch id := id.(type) {
		case *CheckpointID:
			checkpoints = append(checkpoints, *id)
		case *EvidenceID:
			evidence = append(evidence, *id)
		}
	})
	return checkpoints, evidence
}

// Mentions returns a test of whether a tree's id or a ref's name occurs anywhere in a contract.
func (c *Contract) Mentions() func(name string) bool {
	content, _ := json.Marshal(c) // It cannot fail, because the contract was stored as JSON.
	return func(name string) bool { return name != "" && bytes.Contains(content, []byte(name)) }
}
