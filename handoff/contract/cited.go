package contract

import "reflect"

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
