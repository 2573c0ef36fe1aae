package view

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testreport"
)

var proofMeanings = map[contract.Proof]string{
	contract.Proven:         "the check fails without the work, and passes with it",
	contract.Unbroken:       "the check passes, but has not been seen to fail without the work",
	contract.Already:        "the check passes, and nothing changed",
	contract.ProofConfirmed: "a person's word, with no check",
	contract.ProofAudited:   "an auditor's word, with no check",
}

// ProofText gives a seal's proof and what it means. It returns "" if the step has no proof.
func (s *Step) ProofText() string {
	if s.Proof == "" || s.Seal.Basis == contract.ByExpectedFail {
		return string(s.Proof)
	}
	return fmt.Sprintf("%s (%s)", s.Proof, proofMeanings[s.Proof])
}

// SealsText counts the task's seals by proof, such as "2 proven, 1 unbroken; caveats on s3".
// It returns "" if no seal has a proof or a caveat.
func (sum *Summary) SealsText() string {
	var counts, parts []string
	for _, proof := range []contract.Proof{contract.Proven, contract.Unbroken, contract.Already, contract.ProofConfirmed, contract.ProofAudited} {
		if n := sum.Proofs[proof]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, proof))
		}
	}
	if len(counts) > 0 {
		parts = append(parts, strings.Join(counts, ", "))
	}
	if len(sum.WithCaveats) > 0 {
		parts = append(parts, "caveats on "+contract.Join(sum.WithCaveats))
	}
	return strings.Join(parts, "; ")
}

// CheckWarnings returns a warning for each command that cannot fail, judging by its text alone.
func CheckWarnings(commands []string) []string {
	var warnings []string
	for _, command := range commands {
		if problem := whyItCannotFail(command); problem != "" {
			warnings = append(warnings, "the check "+CodeSpan(command)+" "+problem)
		}
	}
	return warnings
}

func whyItCannotFail(command string) string {
	ending := shell.MaskingSuffix(command)
	isPipe := strings.HasPrefix(ending, "| ")
	switch {
	case shell.CannotFail(command):
		return "cannot fail, so passing it shows nothing"
	case ending == "":
		return ""
	case !testreport.NamesRunner(command):
		return "cannot fail by its exit code, because " + CodeSpan(ending) + " hides it"
	case !isPipe:
		return "cannot fail by its exit code, because " + CodeSpan(ending) + " hides it; only the failures that its runner prints will count"
	}
	return ""
}
