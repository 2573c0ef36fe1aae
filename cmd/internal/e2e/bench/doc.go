// Package bench measures the real binary, beside tmux or git in the same run,
// and fails where it misses a target. Run it with `make bench`, on Linux.
// docs/performance.md gives the methods and the latest figures.
package bench
