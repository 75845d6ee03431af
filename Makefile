# Building needs Go and make alone.
export CGO_ENABLED := 0

# Most tests wait for a cloud or a timer, so more run at once than a small machine has cores.
# Vetting is left to lint, which would otherwise analyse every dependency a second time.
GO_TEST := go test -count=1 -parallel 4 -vet=off
# The sandbox is light enough for more still. Linking is cheaper with less garbage collection.
SANDBOX_TEST := GOGC=400 $(GO_TEST) -parallel 8
RUN_FLAGS ?=
BENCH ?= .
HISTORIES ?= 1000000
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# A checkout asks git. In a source archive, git has written the answer into a file.
DESCRIBED := $(shell if test -e .git; then git describe --tags --always --dirty; else grep -v Format: cmd/internal/version/archived; fi)
VERSION ?= $(or $(firstword $(DESCRIBED)),unknown)
GO_BUILD := go build -ldflags='-s -w -X poolkeeper/cmd/internal/version.stamped=$(VERSION)'

# What test leaves to test-slow: repeats on further clouds, the longest property tests, and the slow faults.
REPEATS := TestScenariosOnTheOtherClouds
SLOW := $(REPEATS) TestFieldsOnTheSandbox TestSpecsSurviveTheRoundTrip TestScalingLeavesDriftAlone \
	TestKills/sandbox/(upcloud|gcp|openstack|rancher2) TestSoak TestStoppingRuns TestDoubtfulAnswers TestState \
	TestRestoringAStaleBackup TestFullDisk TestTwoGenerations TestKeepAlive \
	TestNoWaitIsEndless TestPassingErrorsAreWaitedOut TestAStalledConnectionIsClosed

# The race detector watches our code and the standard library. Other modules, and the key derivation, are compiled
# the quickest way. Their atomics have to stay calls, or it would miss the order that they give.
UNWATCHED := -race=false -N -l -dwarf=false -d=ssa/intrinsics/off
RACE := -race -gcflags='all=$(UNWATCHED)' -gcflags=std= -gcflags=poolkeeper/...= \
	-gcflags='crypto/internal/fips140/...=$(UNWATCHED)'
# Unwatched code would call allocators that do not tell the detector, which then takes reused memory for a race.
RACE_ENV := CGO_ENABLED=1 GOEXPERIMENT=nosizespecializedmalloc
# The end-to-end tests in which the most happens at once.
CONCURRENT := TestARaceCannotExceedAQuota TestChangesQueueInOrderWithinLimits TestFollowingAndListingRuns \
	TestPreviewsHoldUpNoChange TestSlotsGoRoundTeams TestAPreviewBesideThePoolsOwnCreate TestAStreamEndsWithItsToken \
	TestWebhooks TestChatSocketMode TestAnExtensionStopsAnExpiryThatIsQueued TestDrainsOnTheFake

# any_of joins a list of tests into one pattern.
any_of = '$(subst $() ,|,$(patsubst %,^%$$,$1))'

.PHONY: help build install dist run smoke test test-slow test-race test-integration conformance
.PHONY: simulate chaos soak bench lint docs providers clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  %-18s %s\n", $$1, $$2}' Makefile

build: ## Build the programs into bin/
	$(GO_BUILD) -o bin/ ./cmd/...

install: build ## Install them into PREFIX/bin, under DESTDIR if that is set
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/poolkeeper bin/poolctl '$(DESTDIR)$(PREFIX)/bin'

dist: ## Write an archive for each of PLATFORMS, and their checksums, into dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=poolkeeper-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o dist/$$name/ ./cmd/...; \
		cp -R README.md CHANGELOG.md docs dist/$$name; \
		chmod -R a+rX dist/$$name; \
		tar -C dist --owner=0 --group=0 -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && sha256sum *.tar.gz >SHA256SUMS

run: build ## Serve the sandbox on 127.0.0.1:8080
	@exec bin/poolkeeper serve --sandbox $(RUN_FLAGS)

test: build ## Unit and end-to-end tests, on the sandbox
	$(SANDBOX_TEST) -timeout 20m ./... -skip $(call any_of,$(SLOW))

test-slow: build ## The rest of them: every cloud, every field, and the slow faults
	$(SANDBOX_TEST) -timeout 20m ./... -run $(call any_of,$(SLOW))

test-race: build ## The race detector, on the core and on the service under concurrent requests; needs a C compiler
	$(RACE_ENV) $(GO_BUILD) $(RACE) -o bin/race/ ./cmd/poolkeeper
	$(RACE_ENV) $(GO_TEST) $(RACE) -short ./stacks/... ./tests/simulation
	POOLKEEPER_TEST_RACE_BINARY='$(CURDIR)/bin/race/poolkeeper' $(GO_TEST) ./tests/e2e -run $(call any_of,$(CONCURRENT))

smoke: build ## Create, resize and delete one real pool: CONFIG=FILE CLUSTER=NAME SPEC=FILE
	$(if $(and $(CONFIG),$(CLUSTER),$(SPEC)),,$(error usage: make smoke CONFIG=FILE CLUSTER=NAME SPEC=FILE [PLUGIN_DIR=DIR]))
	@exec bin/poolkeeper smoke --config '$(CONFIG)' --plugin-dir '$(PLUGIN_DIR)' '$(CLUSTER)' '$(SPEC)'

providers:
	tests/realproviders/build.sh

conformance: build providers ## The same scenarios and more, on upstream's provider code and real Magnum
	$(GO_TEST) -timeout 25m -tags conformance ./tests/conformance -skip OnTheSandbox
	$(GO_TEST) -timeout 10m -tags conformance ./tests/faults -run 'TestKills/real|TestRealScaleway'

test-integration: build providers ## With Chromium, PostgreSQL and Kubernetes, as .ci/run installs them, and installed from a clone
	$(GO_TEST) -timeout 20m -tags integration ./stacks/store ./tests/integration
	POOLKEEPER_TEST_POSTGRES=1 $(SANDBOX_TEST) -timeout 15m ./tests/e2e -skip $(call any_of,$(REPEATS))

simulate: ## A million random histories against the core's seven rules
	go test -count=1 -timeout 0 ./tests/simulation -run TestHistories -histories $(HISTORIES)

chaos: build providers ## Kill the service, a worker or a plugin 500 times
	$(GO_TEST) -v -timeout 3h -tags conformance ./tests/faults -run TestKills -kills 500

soak: build ## 2,000 mixed runs, then check that nothing has leaked
	$(GO_TEST) -v -timeout 1h ./tests/faults -run TestSoak -runs 2000

bench: build ## Compare with the usual Automation API service and OpenTofu
	tests/realproviders/build.sh scaleway gcp pulumi tofu
	go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m -tags conformance ./tests/bench

docs: ## Regenerate the field tables in docs/clouds/
	$(GO_TEST) ./programs -run TestReferenceIsCurrent -update

# The linter's cache is keyed by content but holds paths, so each checkout needs its own.
lint: ## golangci-lint and go vet, on all code
	GOLANGCI_LINT_CACHE="$${XDG_CACHE_HOME:-$$HOME/.cache}/poolkeeper/lint/$$(pwd -P | cksum | tr ' ' -)" golangci-lint run
	go vet -tags conformance,integration,schemas ./...

clean: ## Remove what was built
	rm -rf bin dist
