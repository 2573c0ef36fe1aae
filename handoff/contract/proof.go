package contract

// Proof says what a seal shows. A seal that was stored before proofs existed has none.
type Proof string

// These are the proofs.
const (
	// Proven means that a check fails on the accepted code, with the new tests, and passes now.
	Proven Proof = "proven"
	// Unbroken means that the checks pass on changed code, and were not seen to fail on the accepted code.
	Unbroken Proof = "unbroken"
	// Already means that nothing changed.
	Already Proof = "already"
	// ProofConfirmed means that the step has no check, and that a person said that it is done.
	ProofConfirmed Proof = "confirmed"
	// ProofAudited means that the step has no check, and that an auditor passed it.
	ProofAudited Proof = "audited"
)

// TestFate is what became of an accepted test.
type TestFate string

// An accepted test holds a seal if it meets one of these fates on the new code.
const (
	TestFails       TestFate = "fails"
	TestCannotBuild TestFate = "cannot_build"
	TestSkipped     TestFate = "skipped"
	TestGone        TestFate = "gone"
)

var fatesInWords = map[TestFate]string{
	TestFails:       "fails in its accepted version",
	TestCannotBuild: "no longer builds in its accepted version",
	TestSkipped:     "is now skipped",
	TestGone:        "no longer runs",
}

// LostTest is an accepted test that no longer vouches for the code.
type LostTest struct {
	Name string   `json:"name"`
	Fate TestFate `json:"fate"`
}

func (t LostTest) String() string { return t.Name + " " + fatesInWords[t.Fate] }

// ChangedTests is a change to the tests that a person or an auditor must accept.
type ChangedTests struct {
	// Reason says in a phrase what the change did.
	Reason string        `json:"reason"`
	Files  []FileVersion `json:"files"`
	// Tests is empty if the runner named none, or if the accepted tests could not be run.
	Tests []LostTest `json:"tests,omitempty"`
	// From is the tree that holds the accepted version of Files.
	From string `json:"from_tree"`
	// Evidence is the run of the accepted tests, if there was one.
	Evidence EvidenceID `json:"evidence,omitempty"`
}

// Summary describes the change in one line.
func (t *ChangedTests) Summary() string {
	return "changed what the tests expect (" + FileNames(t.Files) + "): " + t.Reason
}
