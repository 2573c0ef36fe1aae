# Tools and pinned harnesses are installed here, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stepseal-dev

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

CLAUDE_VERSION := 2.1.358
CLAUDE := $(CACHE)/claude-code-$(CLAUDE_VERSION)/claude
CODEX_VERSION := 0.177.4
CODEX := $(CACHE)/codex-$(CODEX_VERSION)/codex
OPENCODE_VERSION := 1.19.5
OPENCODE := $(CACHE)/opencode-$(OPENCODE_VERSION)/opencode
PI_VERSION := 1.11.0
PI := $(CACHE)/pi-$(PI_VERSION)/pi
GEMINI_VERSION := 0.72.0
GEMINI := $(CACHE)/gemini-$(GEMINI_VERSION)/gemini
KILO_VERSION := 7.7.9
KILO := $(CACHE)/kilo-$(KILO_VERSION)/kilo
COPILOT_VERSION := 1.0.102
COPILOT := $(CACHE)/copilot-$(COPILOT_VERSION)/copilot
QWEN_VERSION := 0.24.4
QWEN := $(CACHE)/qwen-$(QWEN_VERSION)/qwen
# pi needs Node 22, which is newer than Debian's.
NODE_VERSION := 22.22.3
NODE := $(CACHE)/node-$(NODE_VERSION)/bin/node

# The test runners whose reports stepseal reads.
PYTEST_VERSION := 9.1.1
PYTEST := $(CACHE)/pytest-$(PYTEST_VERSION)/bin/pytest
JEST_VERSION := 30.5.2
JEST := $(CACHE)/jest-$(JEST_VERSION)/node_modules/.bin/jest
VITEST_VERSION := 5.1.2
VITEST := $(CACHE)/vitest-$(VITEST_VERSION)/node_modules/.bin/vitest
RUST_VERSION := 1.96.0
CARGO := $(CACHE)/rust-$(RUST_VERSION)/bin/cargo
# What else the tests of copies need to install a project.
PNPM_VERSION := 12.30.1
PNPM := $(CACHE)/pnpm-$(PNPM_VERSION)/pnpm
SETUPTOOLS_VERSION := 84.0.0
SETUPTOOLS := $(CACHE)/setuptools-$(SETUPTOOLS_VERSION)/tools/python-with-setuptools

# The benchmarks compare the workbench with it.
ZELLIJ_VERSION := 0.43.1
ZELLIJ := $(CACHE)/zellij-$(ZELLIJ_VERSION)/bin/zellij

RUNNERS := $(PYTEST) $(NODE) $(JEST) $(VITEST) $(CARGO) $(PNPM) $(SETUPTOOLS)
RUNNER_PATH := $(dir $(PYTEST)):$(dir $(NODE)):$(dir $(JEST)):$(dir $(VITEST)):$(dir $(CARGO)):$(dir $(PNPM)):$(dir $(SETUPTOOLS))
# The packages with tests that need the runners.
RUNNER_PACKAGES := ./handoff/testreport ./handoff/verify ./cmd/internal/e2e/toolchains

HARNESSES := $(CLAUDE) $(CODEX) $(OPENCODE) $(PI) $(GEMINI) $(KILO) $(COPILOT) $(QWEN) $(NODE)
# go test, with the pinned harnesses in reach.
REAL_TEST := STEPSEAL_TEST_CLAUDE=$(CLAUDE) STEPSEAL_TEST_CODEX=$(CODEX) STEPSEAL_TEST_OPENCODE=$(OPENCODE) \
	STEPSEAL_TEST_PI=$(PI) STEPSEAL_TEST_GEMINI=$(GEMINI) STEPSEAL_TEST_NODE=$(NODE) \
	STEPSEAL_TEST_KILO=$(KILO) STEPSEAL_TEST_COPILOT=$(COPILOT) STEPSEAL_TEST_QWEN=$(QWEN) \
	go test -tags conformance -count 1

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
RELEASE := -trimpath -ldflags '-X main.version=$(VERSION)'
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
MD2MAN := go run github.com/cpuguy83/go-md2man/v2@v2.0.7

export CGO_ENABLED := 0
# Property tests draw the same cases on every run. Another seed draws others.
export RAPID_SEED ?= 1

.PHONY: build run install dist check-install docs test lint runners conformance conformance-runners conformance-matrix conformance-latest conformance-unpinned torture race bench recordings screenshot

build:
	go build $(RELEASE) -o bin/stepseal ./cmd/stepseal

run: build
	bin/stepseal demo

# Into GOBIN, which is ~/go/bin unless you have set it.
install:
	go install $(RELEASE) ./cmd/stepseal

# An archive for each platform, with shell completions and a man page.
dist: build
	rm -rf dist
	mkdir -p dist/stepseal/completions
	for shell in bash fish zsh; do bin/stepseal completion $$shell >dist/stepseal/completions/stepseal.$$shell || exit; done
	{ printf '%s\n' 'stepseal 1' '==========' '# NAME' 'stepseal - run a coding agent beside a task contract' ''; cat docs/cli.md; } | \
		$(MD2MAN) -out dist/stepseal/stepseal.1
	cp -R LICENSE README.md docs dist/stepseal
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build $(RELEASE) -o dist/stepseal/stepseal ./cmd/stepseal && \
		tar -C dist -czf dist/stepseal-$(VERSION)-$$platform.tar.gz stepseal || exit; \
	done
	rm -r dist/stepseal
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz >SHA256SUMS

# Installs the committed HEAD from its archive and from a clone, and tries each with that clone deleted.
check-install:
	cmd/internal/e2e/install/check.sh

# The pages that are generated from code.
docs:
	go test ./cmd/stepseal ./tui -update

# The tests make and delete many small files, which is much quicker in memory. They do so there if
# /dev/shm has 2 GB free and can hold programs, unless TMPDIR names another place.
MEMORY_TMPDIR = $(shell grep -s ' /dev/shm ' /proc/mounts | grep -q noexec || \
	df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 2000000 { print "/dev/shm" }')

# Many tests spend their time waiting for a process, so more run at once than there are cores.
# Go's test cache cannot see into the binary that they build. `make lint` runs go vet.
# The programs that they run are linked here, once for all the packages.
test:
	go build -buildvcs=false -ldflags=-w -o bin/test/ ./cmd/stepseal ./cmd/internal/fakeagent/puppet
	TMPDIR='$(or $(TMPDIR),$(MEMORY_TMPDIR),/tmp)' STEPSEAL_TEST_PROGRAMS='$(CURDIR)/bin/test' \
		go test -count 1 -p 3 -parallel 8 -vet off -timeout 20m ./... $(TESTFLAGS)

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...
	GOOS=darwin GOARCH=arm64 go vet -tags conformance ./...

# Real harnesses against a mock model, the screen model against tmux, and the workbench inside tmux.
# TESTFLAGS='-run TestThereAndBack -v' picks some.
conformance: $(HARNESSES) conformance-runners
	$(REAL_TEST) -parallel 3 -timeout 55m -skip TestMatrix ./cmd/internal/e2e/conformance ./session/screen $(TESTFLAGS)
	$(REAL_TEST) -run InsideTmux ./cmd/internal/e2e/screens $(TESTFLAGS)

runners: $(RUNNERS)

# Checks that run the real test runners.
conformance-runners: $(RUNNERS)
	STEPSEAL_TEST_RUNNERS=$(RUNNER_PATH) go test -tags conformance -count 1 -timeout 30m $(RUNNER_PACKAGES) $(TESTFLAGS)

# A switch between every ordered pair of harnesses.
conformance-matrix: $(HARNESSES)
	$(REAL_TEST) -timeout 30m -run TestMatrix ./cmd/internal/e2e/conformance $(TESTFLAGS)

# Each harness's variable, and its package.
HARNESS_PACKAGES := CLAUDE=@anthropic-ai/claude-code CODEX=@openai/codex OPENCODE=opencode-ai \
	PI=@earendil-works/pi-coding-agent GEMINI=@google/gemini-cli \
	KILO=@kilocode/cli-linux-x64 COPILOT=@github/copilot QWEN=@qwen-code/qwen-code

# The harnesses' tests against their newest releases, after a list of what has changed since each pin.
conformance-latest: $(NODE)
	MAKE='$(MAKE)' NODE=$(NODE) cmd/internal/e2e/conformance/latest.sh $(HARNESS_PACKAGES)

conformance-unpinned: $(HARNESSES)
	STEPSEAL_TEST_UNPINNED=1 $(REAL_TEST) -parallel 3 -timeout 55m -skip TestMatrix ./cmd/internal/e2e/conformance $(TESTFLAGS)

# `make print-CLAUDE` prints that variable.
print-%:
	@echo '$($*)'

# 100 SIGKILLs of the host inside each of eight kinds of work. TESTFLAGS='-seed 7' makes other choices.
torture:
	go test -count 1 -parallel 8 -timeout 2h -v ./cmd/internal/e2e/torture -kills 800 $(TESTFLAGS)

# The tests, and the binary that they run, under the race detector. It needs a C compiler.
race:
	CGO_ENABLED=1 go test -race -count 1 -parallel 4 -timeout 1h ./... $(TESTFLAGS)

bench: $(ZELLIJ)
	STEPSEAL_TEST_ZELLIJ=$(ZELLIJ) go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 1h ./cmd/internal/e2e/bench $(TESTFLAGS)

# What real programs print, for session/screen/testdata. It needs vim, less and top too.
recordings: $(HARNESSES)
	$(REAL_TEST) -tags conformance,record -run TestRecord ./cmd/internal/e2e/conformance $(TESTFLAGS)

screenshot: $(HARNESSES)
	$(REAL_TEST) -tags conformance,screenshot -run TestScreenshot ./cmd/internal/e2e/conformance

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

# The native binaries come in platform packages, so no install script has to run.
NPM_INSTALL := npm install --ignore-scripts --no-audit --no-fund --no-save --loglevel error

$(CLAUDE):
	$(NPM_INSTALL) --prefix $(@D) @anthropic-ai/claude-code@$(CLAUDE_VERSION)
	ln -sf $(@D)/node_modules/@anthropic-ai/claude-code-*/claude $@

$(CODEX):
	$(NPM_INSTALL) --prefix $(@D) @openai/codex@$(CODEX_VERSION)
	ln -sf $(@D)/node_modules/@openai/codex-*/vendor/*/bin/codex $@

$(OPENCODE):
	$(NPM_INSTALL) --prefix $(@D) opencode-ai@$(OPENCODE_VERSION)
	ln -sf "$$(ls $(@D)/node_modules/opencode-*/bin/opencode | grep -v musl | head -n 1)" $@

$(PI):
	$(NPM_INSTALL) --prefix $(@D) @earendil-works/pi-coding-agent@$(PI_VERSION)
	ln -sf node_modules/.bin/pi $@

$(GEMINI):
	$(NPM_INSTALL) --prefix $(@D) @google/gemini-cli@$(GEMINI_VERSION)
	ln -sf node_modules/.bin/gemini $@

$(KILO):
	$(NPM_INSTALL) --prefix $(@D) @kilocode/cli-linux-$$(node -p process.arch)@$(KILO_VERSION)
	ln -sf $(@D)/node_modules/@kilocode/cli-*/bin/kilo $@

$(COPILOT):
	$(NPM_INSTALL) --prefix $(@D) @github/copilot@$(COPILOT_VERSION)
	ln -sf "$$(ls $(@D)/node_modules/@github/copilot-*/copilot | grep -v musl | head -n 1)" $@

$(QWEN):
	$(NPM_INSTALL) --prefix $(@D) @qwen-code/qwen-code@$(QWEN_VERSION)
	ln -sf node_modules/.bin/qwen $@

$(NODE):
	@command -v micromamba >/dev/null || { echo 'Install micromamba, or pass NODE=/path/to/node for Node 22 or newer.' >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(CACHE)/node-$(NODE_VERSION) --channel conda-forge nodejs=$(NODE_VERSION)

$(JEST):
	$(NPM_INSTALL) --prefix $(CACHE)/jest-$(JEST_VERSION) jest@$(JEST_VERSION)

$(VITEST):
	$(NPM_INSTALL) --prefix $(CACHE)/vitest-$(VITEST_VERSION) vitest@$(VITEST_VERSION)

$(PYTEST):
	micromamba create --quiet --yes --prefix $(CACHE)/pytest-$(PYTEST_VERSION) --channel conda-forge python=3.13 pytest=$(PYTEST_VERSION)

$(CARGO):
	micromamba create --quiet --yes --prefix $(CACHE)/rust-$(RUST_VERSION) --channel conda-forge rust=$(RUST_VERSION)

$(ZELLIJ):
	micromamba create --quiet --yes --prefix $(CACHE)/zellij-$(ZELLIJ_VERSION) --channel conda-forge zellij=$(ZELLIJ_VERSION)

$(PNPM):
	$(NPM_INSTALL) --prefix $(@D) pnpm@$(PNPM_VERSION)
	ln -sf "$$(ls $(@D)/node_modules/@pnpm/exe.*/pnpm | grep -v musl | head -n 1)" $@

$(SETUPTOOLS):
	micromamba create --quiet --yes --prefix $(dir $(@D)) --channel conda-forge \
		python=3.13 pip pytest=$(PYTEST_VERSION) setuptools=$(SETUPTOOLS_VERSION)
	mkdir -p $(@D)
	ln -sf ../bin/python3 $@
