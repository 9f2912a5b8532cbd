# One set of build flags everywhere, so that every target shares the build cache.
export CGO_ENABLED := 0

# The tests start thousands of short Go processes, which need not collect garbage so often.
check test test-long: export GOGC := 300

LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)
GREMLINS_VERSION := v0.6.0
GREMLINS := bin/gremlins-$(GREMLINS_VERSION)
GOVULNCHECK_VERSION := v1.6.0
GOVULNCHECK := bin/govulncheck-$(GOVULNCHECK_VERSION)
HUGO_VERSION := v0.165.0
HUGO := bin/hugo-$(HUGO_VERSION)
TOOLS := bin/tools
COSIGN := bin/cosign
PYTHON_LINT := bin/python-lint
AXE := bin/node_modules/axe-core/axe.min.js

# Mints one seed unless one is given, prints it, and passes it to every test process.
SEEDED = export FLEETPROOF_TEST_SEED=$${FLEETPROOF_TEST_SEED:-$$(go run ./runs/seed/internal/mint)} && \
	echo "FLEETPROOF_TEST_SEED=$$FLEETPROOF_TEST_SEED" &&
# Follows a seeded command. `fleetproof seeds collect` takes the file from CI's artifacts.
OR_KEEP_SEED = || { go run ./runs/seed/internal/keep out/failed-tests $@; exit 1; }

.PHONY: build release demo check fuzz test test-long test-race test-browser test-cluster test-cosign test-guest lint lint-examples bench bench-repositories bench-services bench-packages bench-reuse bench-check bench-mutation bench-switching bench-python bench-maven bench-reach bench-proofs bench-model bench-limits bench-site bench-who bench-batch bench-nights bench-cluster bench-histories bench-faults

# -s leaves out what only a debugger reads, which is a quarter of the file. A panic still names its lines.
build:
	@.ci/ensure git
	@echo "Building bin/fleetproof. The first build downloads Go modules and takes some minutes."
	go build -ldflags=-s -o bin/fleetproof ./cmd/fleetproof

PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64
release:
	@.ci/ensure git
	.ci/release "$(VERSION)" $(PLATFORMS)

demo: build
	@.ci/ensure bwrap pip3
	bin/fleetproof demo

# Nearly every test of these packages performs runs, builds sites or starts containers.
SLOW_PACKAGES := batch/harness|simulation|sandbox/backend|site

# It sets no seed, so Go repeats only the tests that a change can affect.
check:
	@.ci/ensure git bwrap
	go vet ./...
	@go test -short -vet=off $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -vE '/($(SLOW_PACKAGES))$$')

LONG_TESTS = '^($(shell grep '^Test' .ci/long-tests | paste -sd '|'))$$'

test:
	@.ci/ensure git bwrap podman runc newuidmap openssl pip3 pg_ctlcluster redis-server
	@$(SEEDED) go test -count=1 -timeout 45m -skip $(LONG_TESTS) ./... $(OR_KEEP_SEED)

test-long:
	@.ci/ensure git bwrap openssl pip3 pg_ctlcluster gcc
	@$(SEEDED) go test -count=1 -timeout 45m -run $(LONG_TESTS) ./batch/harness ./cmd/fleetproof/... $(OR_KEEP_SEED)

# Fuzzing cannot be seeded, so it runs by hand. What it finds lands in testdata, and is then part of `make test`.
# Minimising each new input would take nearly all the time, since records are large.
FUZZ_TIME ?= 1m
fuzz:
	git grep -o '^func Fuzz[A-Za-z]*(f ' -- '*_test.go' | sed 's/:func / /; s/(f $$//' | while read -r file target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 0 "./$$(dirname $$file)" || exit 1; done

# The race detector needs cgo, so it also covers a dynamically linked launcher.
test-race:
	@.ci/ensure gcc bwrap podman runc newuidmap
	@$(SEEDED) CGO_ENABLED=1 go test -count=1 -race ./sandbox/... $(OR_KEEP_SEED)

test-browser: $(AXE)
	@.ci/ensure chromium
	FLEETPROOF_AXE=$(CURDIR)/$(AXE) go test -count=1 -tags browser -run Browser ./site

$(AXE):
	@.ci/ensure npm
	@echo "Installing axe-core into bin/"
	npm install --silent --no-save --prefix bin axe-core@4.10.3

# The tests start a Temporal server and an S3 server of their own, on loopback.
test-cluster: $(TOOLS)
	@.ci/ensure git bwrap
	@$(SEEDED) PATH=$$PATH:$(CURDIR)/$(TOOLS)/bin go test -count=1 -tags cluster -run Cluster ./cmd/fleetproof ./batch/temporal $(OR_KEEP_SEED)

# It takes root, and emulation is slow, so it runs by hand.
test-guest: build
	@.ci/ensure debootstrap qemu-system-x86_64 mkfs.ext4
	.ci/test-guest

test-cosign: $(COSIGN)
	@.ci/ensure bwrap jq
	PATH=$$PATH:$(CURDIR)/$(COSIGN)/bin go test -count=1 -tags cluster -run Cosign ./runs/evidence

NEEDS_MICROMAMBA = command -v micromamba >/dev/null || { echo "Install micromamba and try again: it brings the servers and tools that Debian lacks." >&2; exit 1; }

$(COSIGN):
	@$(NEEDS_MICROMAMBA)
	@echo "Installing cosign into $@"
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge 'cosign>=3'

$(TOOLS):
	@$(NEEDS_MICROMAMBA)
	@echo "Installing Temporal, SeaweedFS, actionlint and check-jsonschema into $@"
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge temporalio-cli seaweedfs actionlint check-jsonschema

lint-examples: build $(TOOLS)
	@.ci/ensure systemd-analyze
	$(TOOLS)/bin/actionlint docs/examples/github-*.yml
	$(TOOLS)/bin/check-jsonschema --builtin-schema vendor.github-actions docs/examples/check-action/action.yml
	$(TOOLS)/bin/check-jsonschema --builtin-schema vendor.gitlab-ci docs/examples/gitlab-*.yml
	@mkdir -p out/units && cp docs/examples/fleetproof.timer out/units/
	sed 's|/usr/local/bin|$(CURDIR)/bin|' docs/examples/fleetproof.service > out/units/fleetproof.service
	systemd-analyze verify --recursive-errors=no out/units/fleetproof.service out/units/fleetproof.timer

lint: $(LINT) $(PYTHON_LINT)
	$(LINT) run
	go mod tidy -diff
	cd batch/harness/internal/python/sealed && export PYTHONPATH=$(CURDIR)/$(PYTHON_LINT) RUFF_NO_CACHE=true && \
		$$PYTHONPATH/bin/ruff check && $$PYTHONPATH/bin/ruff format --check && python3 -B -m mypy --cache-dir $(CURDIR)/out/mypy

$(PYTHON_LINT):
	@.ci/ensure pip3
	@echo "Installing ruff and mypy into $@"
	python3 -m pip install --quiet --target $@ ruff==0.17.8 mypy==2.5.0 pytest==8.4.2 pip==25.2

$(LINT):
	@echo "Installing golangci-lint $(LINT_VERSION) into bin/"
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@

# make bench REPOS="path..." [PYTHON_REPOS="path..."] [OSV_DB=dir] [SEED=uuid]. docs/figures.md says what each part measures.
bench: bench-repositories bench-services bench-packages bench-reuse bench-check bench-mutation bench-switching bench-python bench-maven bench-reach bench-proofs bench-model bench-limits bench-site bench-who bench-batch bench-nights bench-cluster bench-histories bench-faults

bench-repositories: build
	@.ci/ensure bwrap
	.ci/bench $(REPOS)

bench-services: build
	@.ci/ensure bwrap jq gcc pg_ctlcluster
	.ci/bench-services $(or $(SERVICE_REPOS),$(GO_REPOS),$(REPOS))

bench-mutation: build $(GREMLINS)
	@.ci/ensure bwrap jq
	GREMLINS=$(CURDIR)/$(GREMLINS) .ci/bench-mutation $(firstword $(REPOS))

bench-packages: build
	@.ci/ensure bwrap jq
	.ci/bench-packages

# EDITS are pairs of a file in the first of REPOS and a sed script that changes one line of it.
bench-reuse: build
	@.ci/ensure bwrap jq pgrep
	.ci/bench-reuse $(firstword $(REPOS)) $(EDITS)

COMMITS ?= 30
bench-check: build
	@.ci/ensure bwrap
	.ci/bench-check $(firstword $(REPOS)) $(COMMITS)

bench-switching:
	@$(SEEDED) REPO=$(abspath $(firstword $(REPOS))) go test -count=1 -v -tags bench -timeout 1h -run BenchSwitching ./batch/harness

# PYTHON_REPOS are libraries that pip can install.
bench-python: build
	@.ci/ensure bwrap jq pip3
	for repository in $(PYTHON_REPOS); do .ci/bench-python $$repository || exit 1; done

# MAVEN_REPOS are projects with a pom.xml at the top. mvn must be on the path.
bench-maven:
	M2=$(CURDIR)/out/bench/m2 REPOS="$(abspath $(MAVEN_REPOS))" go test -count=1 -v -tags bench -timeout 1h -run Bench ./batch/harness/internal/maven

# GO_REPOS are Go modules. Each has a process of its own, so that its memory is measured alone.
bench-reach: $(GOVULNCHECK)
	@.ci/ensure bwrap
	@$(SEEDED) for repository in $(abspath $(GO_REPOS)); do REPO=$$repository OSV_DB=$(abspath $(OSV_DB)) GOVULNCHECK=$(CURDIR)/$(GOVULNCHECK) \
		go test -count=1 -v -tags bench -timeout 1h -run BenchReach ./batch/harness || exit 1; done

$(GOVULNCHECK):
	@echo "Installing govulncheck $(GOVULNCHECK_VERSION) into bin/"
	GOBIN=$(CURDIR)/bin go install golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION)
	mv bin/govulncheck $@

# PROOFS is a table of known advisories, whose form the test describes. OPENVEX_SCHEMA is the published JSON Schema.
bench-proofs:
	@.ci/ensure bwrap
	@$(SEEDED) PROOFS=$(abspath $(PROOFS)) OSV_DB=$(abspath $(OSV_DB)) go test -count=1 -v -tags bench -timeout 3h -run Bench ./batch/harness/internal/proof
	OPENVEX_SCHEMA=$(abspath $(OPENVEX_SCHEMA)) go test -count=1 -run 'Upgrade|Govulncheck' ./batch/harness

# MODEL is a GGUF file. llama-server must be on the path.
bench-model: build
	@.ci/ensure bwrap jq curl
	.ci/bench-model $(MODEL) $(firstword $(REPOS))

bench-limits: build
	$(BENCH) -run BenchLimits

$(GREMLINS):
	@echo "Installing gremlins $(GREMLINS_VERSION) into bin/"
	GOBIN=$(CURDIR)/bin go install github.com/go-gremlins/gremlins/cmd/gremlins@$(GREMLINS_VERSION)
	mv bin/gremlins $@

RUNS ?= out/bench/runs
NIGHTS ?= 50
BENCH = FLEETPROOF_BENCH_BINARY=$(CURDIR)/bin/fleetproof go test -count=1 -v -tags bench -timeout 3h ./cmd/fleetproof

bench-site: build $(HUGO)
	FLEETPROOF_BENCH_HUGO=$(CURDIR)/$(HUGO) FLEETPROOF_BENCH_RUNS=$(abspath $(RUNS)) FLEETPROOF_BENCH_NIGHTS=$(NIGHTS) $(BENCH) -run BenchSite

bench-who: build
	@.ci/ensure jq
	$(BENCH) -run BenchWho

ESTATE ?= 200
bench-batch: build
	FLEETPROOF_BENCH_ESTATE=$(ESTATE) FLEETPROOF_BENCH_OSV_DB=$(abspath $(OSV_DB)) $(BENCH) -run BenchBatch

CLUSTER ?= 5000
bench-cluster: build $(TOOLS)
	PATH=$$PATH:$(CURDIR)/$(TOOLS)/bin FLEETPROOF_BENCH_CLUSTER=$(CLUSTER) $(BENCH) -run BenchCluster

# NIGHTS_REPOS are repositories with advisories.
bench-nights: build
	FLEETPROOF_BENCH_NIGHTS_REPOS="$(abspath $(NIGHTS_REPOS))" FLEETPROOF_BENCH_OSV_DB=$(abspath $(OSV_DB)) $(BENCH) -run BenchQuietNights

HISTORIES ?= 500
bench-histories:
	@$(SEEDED) go test -count=1 -v -timeout 3h ./cmd/fleetproof/internal/simulation -histories $(HISTORIES) -sites $(HISTORIES)

bench-faults: build
	@$(SEEDED) $(BENCH) -run BenchKills

$(HUGO):
	@echo "Installing Hugo $(HUGO_VERSION) into bin/"
	GOBIN=$(CURDIR)/bin go install github.com/gohugoio/hugo@$(HUGO_VERSION)
	mv bin/hugo $@
