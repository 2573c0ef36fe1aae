// Package conformance tests stepseal with the real harnesses, by keys through a
// real terminal, against a mock model. The tests in the suite files are the
// same for every harness that is in the table of installers.
//
// Run it with `make conformance`, which installs the pinned harnesses and names
// them in STEPSEAL_TEST_* variables. They get a dummy key, a throwaway home
// and, on Linux, no network but loopback.
package conformance
