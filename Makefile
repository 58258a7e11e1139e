PREFIX ?= /usr/local
HARNESS := .build/harness
GOTESTSUM := go run gotest.tools/gotestsum@v1.13.0 --format-hide-empty-pkg

# sources lists the project's files that match a pattern, committed or not.
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard '$(1)'))
PYTHON_SOURCE = $(filter-out %_test.py $(call sources,*/test_*.py),$(call sources,*.py))

.PHONY: build tools demo test race lint bench evaluate model install clean help

build: ## Build .build/harness
	go build -trimpath -o $(HARNESS) ./cmd/harness

tools: build
	$(HARNESS) doctor --install

demo: tools ## Watch the loop repair code, with the configured model or a recording
	@sh testdata/demo/run.sh $(HARNESS)

test: tools ## Run every test, and list any that were skipped
	$(GOTESTSUM) -- -trimpath ./...

race: tools ## Run every test under the race detector
	$(GOTESTSUM) -- -trimpath -race -timeout 20m ./...

lint: export PATH := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/harness/linters/bin:$(PATH)
lint: ## Run the linters (.ci/install provides them)
	@unformatted=$$(gofmt -l $(call sources,*.go)) && test -z "$$unformatted" || \
		{ echo "run gofmt -w on:" $$unformatted; exit 1; }
	go mod tidy -diff
	go vet -trimpath ./...
	GOFLAGS=-trimpath golangci-lint run
	luacheck --quiet $(call sources,*.lua)
	ruff check $(call sources,*.py)
	ruff format --diff $(call sources,*.py)
	mypy $(PYTHON_SOURCE)
	shellcheck .ci/run .ci/install $(call sources,*.sh)

bench: tools ## Measure speed and memory beside their baselines; BENCH="NAME..." selects
	go run -trimpath ./cmd/bench $(BENCH)

evaluate: tools ## Measure detection beside bandit and gosec; SECURITYEVAL, OWASP and CWEVAL name your copies
	go run -trimpath ./cmd/evaluate -python "$(or $(PYTHON),python3)" \
		-securityeval "$(SECURITYEVAL)" -owasp "$(OWASP)" -cweval "$(CWEVAL)"

model: ## Serve a small open model on loopback; MODEL and PORT override
	@sh cmd/serve-model/serve.sh

install: build ## Install harness in PREFIX/bin; DESTDIR stages it
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(HARNESS) "$(DESTDIR)$(PREFIX)/bin/harness"

clean: ## Remove what was built; downloads stay in the user's cache
	rm -rf .build .mypy_cache .ruff_cache

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "%-9s %s\n", $$1, $$2 }' Makefile
