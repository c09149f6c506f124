VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
# Where `make lab-tools` puts the programs that Debian does not have.
TOOLS ?= $(HOME)/.cache/pure-tools
export TOOLS
export PATH := $(TOOLS)/conda/bin:$(TOOLS)/node/node_modules/.bin:$(TOOLS)/bin:$(PATH):/usr/sbin:/sbin
# Tests and linters compile as the release does, so that they all share its compiled packages.
export CGO_ENABLED ?= 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: build completions docs refresh-list dist test test-corpus test-lab test-race lab-tools lint demo bench clean

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/pure ./cmd/pure

completions: build
	bin/pure completion bash >completions/pure.bash
	bin/pure completion zsh >completions/_pure
	bin/pure completion fish >completions/pure.fish
	bin/pure completion powershell >completions/pure.ps1

# Rewrites the parts of the manual that come from the code.
docs:
	go test ./cmd/pure -run TestManualIsCurrent -update

# Embeds Tranco's newest list. Needs a network.
refresh-list: build
	scripts/refresh-list bin/pure

# Needs dpkg-deb and zip.
dist:
	scripts/dist $(VERSION)

# Needs Go alone, and no root.
test:
	go test ./...

# Needs PURE_CORPUS, the folder of public sample files.
test-corpus:
	go test -tags corpus -run Corpus ./...

# Needs root and PURE_CORPUS. Packages run one at a time, since some tests measure latency.
test-lab: lab-tools test-corpus
	go test -tags lab -p 1 -count=1 -timeout 60m $$(grep -rl --include='*_test.go' '^//go:build.*lab' . | xargs -n1 dirname | sort -u)

# The same tests with the race detector, in pure too. Needs what test-lab does, and a C compiler.
test-race:
	CGO_ENABLED=1 GOFLAGS='$(GOFLAGS) -race' GORACE='halt_on_error=1 atexit_sleep_ms=0' $(MAKE) test test-lab

lab-tools:
	scripts/install-tools

lint: lab-tools
	golangci-lint run --allow-parallel-runners ./...
	GOOS=windows golangci-lint run --allow-parallel-runners ./pkg/platform
	go vet -tags bench,corpus,lab,manual ./...
	GOOS=darwin GOARCH=arm64 go vet ./cmd/pure ./pkg/platform
	GOOS=windows GOARCH=amd64 go vet ./cmd/pure ./pkg/platform
	shellcheck .ci/run scripts/dist scripts/install-tools scripts/lint-js scripts/refresh-list scripts/screenshot
	scripts/lint-js

demo: build
	go run ./internal/demo bin/pure demo-out

# Needs root and a quiet machine. BENCH picks some.
BENCH ?= .
bench:
	scripts/install-tools peers
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h ./test/bench
	go test -tags lab -run '^$$' -bench '$(BENCH)' -benchtime 1x ./test/grade

clean:
	rm -rf bin dist demo-out
