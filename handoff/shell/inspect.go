package shell

import (
	"slices"
	"strings"
)

// inspectors are the programs, subcommands and build rules that read source without running it.
var inspectors = strings.Fields(`grep egrep rg test [ ls wc cat head tail true false echo cd
	lint vet fmt gofmt clippy typecheck build golangci-lint staticcheck ruff black flake8 mypy pyright tsc eslint prettier shellcheck`)

// OnlyInspects reports whether every command in a line only reads or builds
// files, as a search or a linter does. Such a check runs no tests.
func OnlyInspects(line string) bool {
	inspects := true
	newWalker(repoRoot, func(c call) {
		name := c.program()
		isLauncher := slices.Contains([]string{"go", "cargo", "make", "npm", "pnpm", "yarn", "npx"}, name)
		if !isLauncher {
			inspects = inspects && slices.Contains(inspectors, name)
			return
		}
		_, operands := splitFlags(c.args())
		runsTests := slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "test") || operand == "check" })
		inspects = inspects && !runsTests && slices.ContainsFunc(operands, func(operand string) bool { return slices.Contains(inspectors, operand) })
	}).walkScript(line)
	return inspects
}
