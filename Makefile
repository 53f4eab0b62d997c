PREFIX ?= /usr/local
LINT_VERSION := 2.15.0

TAGS := gms_pure_go
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -buildvcs=false -tags=$(TAGS)

# The linter on PATH serves if it is the pinned version.
LINT_OWN := $(CURDIR)/bin/lint-$(LINT_VERSION)/golangci-lint
LINT := $(if $(filter $(LINT_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(LINT_OWN))

.PHONY: build install run test interop soak lint generate bench

build:
	go build -o bin/cistern ./cmd/cistern

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/cistern "$(DESTDIR)$(PREFIX)/bin/cistern"

run: build
	bin/cistern up --demo $(RUN_FLAGS)

# -count=1: Go's test cache cannot see that a test builds and runs the binary.
test:
	go test -count=1 ./...

interop:
	cd tests/bench && CGO_ENABLED=1 go test -count=1 ./...

soak:
	go test -count=1 -timeout=2h -tags=$(TAGS),soak ./...

# tests/bench links DuckDB, so it alone needs cgo.
lint: $(filter $(LINT_OWN),$(LINT))
	go vet -tags=$(TAGS),soak ./...
	"$(LINT)" run --allow-serial-runners --build-tags=soak ./...
	cd tests/bench && CGO_ENABLED=1 go vet ./...
	cd tests/bench && CGO_ENABLED=1 "$(LINT)" run --allow-serial-runners ./...

$(LINT_OWN):
	GOFLAGS= GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

generate:
	go generate ./...

bench: build
	cd tests/bench && CGO_ENABLED=1 go run . $(BENCH_FLAGS)
