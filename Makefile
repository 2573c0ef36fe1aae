# Tools and pinned harnesses are installed here, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stepseal-dev

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

CLAUDE_VERSION := 2.1.328
CLAUDE := $(CACHE)/claude-code-$(CLAUDE_VERSION)/claude
CODEX_VERSION := 0.169.0
CODEX := $(CACHE)/codex-$(CODEX_VERSION)/codex

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)

.PHONY: build run test lint conformance

build:
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o bin/stepseal ./cmd/stepseal

run: build
	bin/stepseal demo

test:
	go test ./...

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...

# Real harnesses against a mock model, and the screen model against tmux.
conformance: $(CLAUDE) $(CODEX)
	STEPSEAL_TEST_CLAUDE=$(CLAUDE) STEPSEAL_TEST_CODEX=$(CODEX) \
		go test -tags conformance -count 1 -timeout 20m ./cmd/stepseal/conformance ./session/screen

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
