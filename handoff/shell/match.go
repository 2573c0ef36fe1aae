package shell

import (
	"path"
	"slices"
	"strings"
)

// Match returns the first of patterns that matches a simple command anywhere in
// line: in a list, pipeline or substitution, inside `sh -c`, or behind a
// wrapper such as sudo or xargs.
//
// A pattern is shell words, in which * is a wildcard. The first word matches
// the program's base name, and each other word some argument: flags anywhere,
// the rest in order. Short flags match whether or not they are clustered. So
// `git push --force` matches `git -C x push origin --force`, and `rm -r ~`
// matches `rm -rf $HOME/`, but neither matches an echo of itself.
func Match(line string, patterns []string) (pattern string, ok bool) {
	var calls []call
	newWalker(root, func(c call) { calls = append(calls, c) }).script(line)
	for _, pattern := range patterns {
		words := fields(pattern)
		if len(words) > 0 && slices.ContainsFunc(calls, call{words: words}.covers) {
			return pattern, true
		}
	}
	return "", false
}

// covers reports whether c, read as a pattern, matches other.
func (c call) covers(other call) bool {
	if !wildcard(c.program(), other.program()) {
		return false
	}
	wantFlags, wantOperands := separate(c.args())
	flags, operands := separate(other.args())
	for _, want := range wantFlags {
		if !hasFlag(flags, want) {
			return false
		}
	}
	for _, want := range wantOperands {
		i := slices.IndexFunc(operands, func(operand string) bool { return sameOperand(want, operand) })
		if i < 0 {
			return false
		}
		operands = operands[i+1:]
	}
	return true
}

// separate sorts arguments into flags and operands. A "--" is an operand, so
// that a pattern such as `git checkout -- .` can ask for it.
func separate(args []string) (flags, operands []string) {
	for i, arg := range args {
		switch {
		case arg == "--":
			return flags, append(operands, args[i:]...)
		case isOption(arg):
			flags = append(flags, arg)
		default:
			operands = append(operands, arg)
		}
	}
	return flags, operands
}

// maxCluster is the longest pattern, with its dash, that is read as several
// flags. A longer one is taken for a word, as in `find -delete`.
const maxCluster = 5

func hasFlag(flags []string, want string) bool {
	var letters strings.Builder
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, "="); wildcard(want, flag) || wildcard(want, name) {
			return true
		}
		if isCluster(flag) {
			letters.WriteString(flag)
		}
	}
	return isCluster(want) && len(want) <= maxCluster && strings.Trim(want, letters.String()) == ""
}

func isCluster(flag string) bool {
	return strings.Trim(flag[1:], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// sameOperand also compares as paths, where dir/ and dir/* amount to dir.
func sameOperand(want, operand string) bool {
	if wildcard(want, operand) {
		return true
	}
	if dir, ok := strings.CutSuffix(operand, "/*"); ok {
		operand = dir + "/"
	}
	return want != "" && operand != "" && wildcard(path.Clean(want), path.Clean(operand))
}

// wildcard matches s against a pattern in which only * is special. Unlike in a
// glob, it crosses slashes.
func wildcard(pattern, s string) bool {
	first, rest, starred := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, first)
	if !ok || !starred {
		return ok && s == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		_, s, ok = strings.Cut(s, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(s, parts[len(parts)-1])
}
