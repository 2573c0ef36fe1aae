// Package torture kills the host again and again in the middle of its work, and
// checks after each kill that nothing the host had acknowledged is lost.
//
// `make test` makes a few kills and `make torture` 500. The seed fixes the work
// and the moment that each kill aims for. The real moment also depends on the machine.
package torture
