# Tools and pinned harnesses are installed here, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stepseal-dev

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)

.PHONY: build run test lint

build:
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o bin/stepseal ./cmd/stepseal

run: build
	bin/stepseal demo

test:
	go test ./...

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
