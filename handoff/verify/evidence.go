package verify

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// ReadEvidence returns a check's stored result with its output.
func ReadEvidence(ctl *control.Controller, call *control.Call, id contract.EvidenceID) (view.Evidence, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Evidence{}, err
	}
	evidence, err := ctl.Records.Evidence(c.ID, id)
	if err != nil {
		return view.Evidence{}, err
	}
	if evidence.ID == 0 {
		return view.Evidence{}, fault.New(fault.NotFound, "task %s has no evidence %s", c.ID, id).Try("run `stepseal task show`")
	}
	if evidence.From != "" {
		return view.Evidence{Evidence: evidence, Output: "[the output stayed on the machine that ran it]\n"}, nil
	}

	evidence.Log = ctl.Path(evidence.Log)
	output, err := os.ReadFile(evidence.Log)
	if errors.Is(err, fs.ErrNotExist) {
		return view.Evidence{Evidence: evidence, Output: "[the log has been deleted]\n"}, nil
	}
	return view.Evidence{Evidence: evidence, Output: string(output)}, err
}

// OutputTail returns as much of the end of a check's output as an agent should read.
func OutputTail(output string) string {
	const maxBytes = 4000
	if len(output) <= maxBytes {
		return output
	}
	tail := output[len(output)-maxBytes:]
	if _, wholeLines, _ := strings.Cut(tail, "\n"); wholeLines != "" {
		tail = wholeLines
	}
	return "[…]\n" + strings.ToValidUTF8(tail, "")
}
