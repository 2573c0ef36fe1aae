// Package torture kills the host again and again in the middle of its work, and
// looks after each kill for anything that was acknowledged and is gone.
//
// `make test` makes a few kills and `make torture` 500. The seed fixes what is
// done and where each kill is aimed; where it lands also depends on the machine.
package torture
