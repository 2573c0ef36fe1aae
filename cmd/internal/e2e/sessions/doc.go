// Package sessions tests what the host does for a running agent, through the
// real binary and a scripted agent in a real pty. It holds only tests.
package sessions
