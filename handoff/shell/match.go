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
// the program's base name, and each other word must match some argument. Flags
// may be anywhere, and may be clustered. The other words must appear in order. So
// `git push --force` matches `git -C x push origin --force`, and `rm -r ~`
// matches `rm -rf $HOME/`. A pattern does not match text that echo only prints.
func Match(line string, patterns []string) (pattern string, ok bool) {
	var calls []call
	newWalker(repoRoot, func(c call) { calls = append(calls, c) }).walkScript(line)
	for _, pattern := range patterns {
		words := splitWords(pattern)
		if len(words) > 0 && slices.ContainsFunc(calls, call{words: words}.matches) {
			return pattern, true
		}
	}
	return "", false
}

// matches reports whether c, read as a pattern, matches other.
func (c call) matches(other call) bool {
	if !matchesWildcard(c.program(), other.program()) {
		return false
	}
	wantFlags, wantOperands := splitFlags(c.args())
	flags, operands := splitFlags(other.args())
	for _, want := range wantFlags {
		if !hasFlag(flags, want) {
			return false
		}
	}
	for _, want := range wantOperands {
		i := slices.IndexFunc(operands, func(operand string) bool { return matchesOperand(want, operand) })
		if i < 0 {
			return false
		}
		operands = operands[i+1:]
	}
	return true
}

// splitFlags sorts arguments into flags and operands. It keeps "--" as an operand, so
// that a pattern such as `git checkout -- .` can require it.
func splitFlags(args []string) (flags, operands []string) {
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

// maxClusterLength is the length, including the dash, of the longest pattern that is
// read as several short flags. A longer pattern is read as one flag, as in `find
// -delete`.
const maxClusterLength = 5

// hasFlag reports whether flags includes want. Short flags match however they are
// grouped, so "-rf" matches "-r -f" and "-vfr".
func hasFlag(flags []string, want string) bool {
	var letters strings.Builder
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, "=")
		if matchesWildcard(want, flag) || matchesWildcard(want, name) {
			return true
		}
		if isCluster(flag) {
			letters.WriteString(flag)
		}
	}
	return isCluster(want) && len(want) <= maxClusterLength && strings.Trim(want, letters.String()) == ""
}

// isCluster reports whether a flag is a dash followed only by letters and digits.
func isCluster(flag string) bool {
	return strings.Trim(flag[1:], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// matchesOperand compares an operand with a pattern, first as text and then as a path.
// As paths, "dir/" and "dir/*" both match "dir".
func matchesOperand(want, operand string) bool {
	if matchesWildcard(want, operand) {
		return true
	}
	if dir, ok := strings.CutSuffix(operand, "/*"); ok {
		operand = dir + "/"
	}
	return want != "" && operand != "" && matchesWildcard(path.Clean(want), path.Clean(operand))
}

// matchesWildcard matches s against a pattern in which only * is special. Unlike in a
// glob, the * also matches slashes.
func matchesWildcard(pattern, s string) bool {
	first, rest, hasStar := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, first)
	if !ok {
		return false
	}
	if !hasStar {
		return s == ""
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
