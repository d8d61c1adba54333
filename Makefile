# PKG narrows test and lint to some packages: make test PKG=./flow/...
PKG ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?=

# Programs that the machine lacks are installed from conda-forge into this folder.
ROWMILL_ENVS ?= $(patsubst %/,%,$(or $(TMPDIR),/tmp))/rowmill-envs
export ROWMILL_ENVS

CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
OWN_LINTER := $(ROWMILL_ENVS)/lint/bin/golangci-lint
LINTER := $(or $(shell command -v golangci-lint),$(OWN_LINTER))

.PHONY: test lint bench

test:
	go run ./internal/testservice/withservices -- go test $(TESTFLAGS) $(PKG)

lint: $(filter $(OWN_LINTER),$(LINTER))
	$(LINTER) run $(PKG)

bench:
	go run ./bench $(BENCHFLAGS)

$(OWN_LINTER):
	$(if $(CONDA),,$(error make lint needs golangci-lint v2, micromamba, mamba or conda on PATH))
	$(CONDA) create --yes --quiet --prefix $(ROWMILL_ENVS)/lint --override-channels --channel conda-forge golangci-lint=2.12
