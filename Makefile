# Each target installs the Debian packages that it needs, then does everything.
# JOBS=N sets how many compilers, linters or tests run at once.

BUILD := build/release
JOBS ?= $(shell scripts/jobs.sh)
COMPILE = cmake --build --preset release --parallel $(JOBS)

.PHONY: build demo test test-go bench soak lint format clean configure
.PHONY: test-sanitize test-threads build-sanitized fuzz package install
.PHONY: test-kube demo-kube bench-kube
# The targets share one build directory, and Ninja is parallel enough.
.NOTPARALLEL:

build: configure
	$(COMPILE) --target berth

demo: build
	$(BUILD)/bin/berth demo

package:
	@scripts/packages.sh build package
	scripts/package.sh $(JOBS) $(BUILD)/packages

# Only the copying runs as root, and only if the prefix needs it.
PREFIX ?= /usr/local
install: build
	if mkdir -p "$(DESTDIR)$(PREFIX)" 2>/dev/null && [ -w "$(DESTDIR)$(PREFIX)" ]; then as=; else as=sudo; fi; \
	$$as env DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)" && \
	$$as chown "$$(id -u)" $(BUILD)/install_manifest.txt

test: configure
	@scripts/packages.sh test
	@scripts/prometheus.sh
	$(COMPILE)
	ctest --preset release --parallel $(JOBS) --no-tests=error

# Under AddressSanitizer and UndefinedBehaviorSanitizer.
test-sanitize:
	scripts/sanitize.sh sanitize $(JOBS)

# Under ThreadSanitizer.
test-threads:
	scripts/sanitize.sh threads $(JOBS)

# Builds what those two run.
build-sanitized:
	scripts/sanitize.sh sanitize $(JOBS) --build-only
	scripts/sanitize.sh threads $(JOBS) --build-only

# Runs each fuzz target, or only TARGET, for SECONDS.
SECONDS = 300
TARGET =
fuzz:
	scripts/fuzz.sh $(SECONDS) $(JOBS) $(TARGET)

# Only this and the three below need Go. Its tests run the real program.
test-go:
	@scripts/go.sh --check
	$(MAKE) build
	BERTH_PROGRAM=$(abspath $(BUILD))/bin/berth scripts/go.sh

# On a real control plane of each release in KUBE. 1.34 comes from conda-forge, and
# 1.37, which has PodGroups of its own, is built from source.
test-kube: KUBE ?= 1.34 1.37
demo-kube bench-kube: KUBE ?= 1.34
test-kube demo-kube bench-kube:
	@scripts/kube.sh check $(KUBE)
	$(MAKE) build
	BERTH_PROGRAM=$(abspath $(BUILD))/bin/berth scripts/kube.sh $(@:-kube=) $(KUBE) -- $(ARGS)

bench: configure
	$(COMPILE) --target benchmarks
	set -e; for bench in $(BUILD)/bin/*_bench; do "$$bench"; done

# Simulates the whole system under faults, from the seed SEED on.
EVENTS ?= 10000000
SEED ?= 1
soak: configure
	$(COMPILE) --target soak
	$(BUILD)/bin/soak --seed $(SEED) --events $(EVENTS)

# clang-tidy needs the headers that protoc writes.
lint: configure
	@scripts/packages.sh lint
	$(COMPILE) --target berth_si_proto
	scripts/lint.sh $(BUILD) $(JOBS)

format:
	@scripts/packages.sh lint
	scripts/sources.sh cc h proto | xargs clang-format-19 -i
	shims/python/lint.sh --format

clean:
	rm -rf build

configure:
	@scripts/packages.sh build
	cmake --preset release --log-level=WARNING
