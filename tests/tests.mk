# The targets that install what they lack: test, test-all, demo, lint, probe-arm64 and probe-newest.
# Each builds in a second make, which sees the newly installed libraries.

.PHONY: test test-all demo lint probe-arm64 probe-newest lint-all lint-layers lint-format lint-tidy lint-scripts lint-python

# Guests and benchmarks start the program many times, which is quicker with its libraries linked in.
SUBMAKE_FLAGS = --no-print-directory LINK=static $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
ARM64_TESTS = $(shell grep -ls '^. guests:.*arm64' tests/live/*.bats </dev/null)

# TESTS holds arguments for tests/run, such as the files to run.
test test-all:
	@tests/setup/install build guest test
	@$(MAKE) $(SUBMAKE_FLAGS) all unit-tests fixtures $(if $(SANITIZE),,$(if $(ARM64_TESTS),probe-arm64))
	@O=$(O) PROBE=$(PROGRAM) tests/run $(if $(filter test,$@),-q) $(TESTS)

demo:
	@tests/setup/install build guest
	@$(MAKE) $(SUBMAKE_FLAGS) all build/demo/app
	@PROBE=$(PROGRAM) tests/demo

build/demo/app: tests/programs/demo.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g $(WARNINGS) -o $@ $<

# Leaves build/arm64/probe, for `tests/guest arm64`.
probe-arm64:
	@tests/setup/install build arm64
	@sysroot=$$(tests/setup/fetch arm64-root) && \
	PKG_CONFIG_SYSROOT_DIR=$$sysroot \
	PKG_CONFIG_LIBDIR=$$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$$sysroot/usr/share/pkgconfig \
	$(MAKE) $(SUBMAKE_FLAGS) all O=build/arm64 PROGRAM=build/arm64/probe SANITIZE= \
		CC="aarch64-linux-gnu-gcc --sysroot=$$sysroot" AR=aarch64-linux-gnu-ar

# Builds with the compilers and libraries of Debian unstable, and leaves build/newest/probe/probe.
probe-newest:
	@tests/setup/in-unstable make -s -j$$(nproc) all WERROR=$(WERROR) CC=clang CFLAGS=-O0 \
		O=build/newest/clang PROGRAM=build/newest/clang/probe
	@tests/setup/in-unstable make -s -j$$(nproc) portable WERROR=$(WERROR) CFLAGS=-O2 \
		O=build/newest/gcc PORTABLE_ARCHIVE=build/newest/probe.tar.gz
	@tar -xf build/newest/probe.tar.gz -C build/newest

# LINT narrows the check to some files or folders.
LINT = $(wildcard arch bench cmd util tests .ci Documentation contrib packaging)
LINT_FILES := $(shell find $(LINT) -type f)
# The programs that tests probe keep their layout, since the tests name their lines.
PROBED_FILES := tests/cases/% tests/programs/%
FORMAT_FILES := $(filter-out $(PROBED_FILES),$(filter %.c %.h,$(LINT_FILES)))
TIDY_STAMPS := $(patsubst %.c,build/lint/%.tidy,$(filter %.c,$(LINT_FILES)))
SCRIPTS = $(sort $(filter %.bash %.bats %.sh,$(LINT_FILES)) \
	$(shell awk 'FNR == 1 && /^.!.*sh$$/ { print FILENAME } { nextfile }' $(LINT_FILES) </dev/null))

lint:
	@tests/setup/install build test lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync lint-all

lint-all: lint-layers lint-man lint-format lint-scripts lint-python lint-tidy

lint-layers:
	@tests/lint-layers

lint-format:
	@$(if $(FORMAT_FILES),clang-format --dry-run -Werror $(FORMAT_FILES))

lint-scripts:
	@$(if $(SCRIPTS),shellcheck $(SCRIPTS))

lint-python:
	@$(if $(filter %.py,$(LINT_FILES)),/usr/bin/python3 -m flake8 $(filter %.py,$(LINT_FILES)))
	@$(if $(filter bench/%,$(LINT_FILES)),/usr/bin/python3 -m mypy --disallow-untyped-defs --no-error-summary --cache-dir build/lint/mypy bench)

lint-tidy: $(TIDY_STAMPS)

build/lint/%.tidy: %.c $(filter %.clang-tidy,$(LINT_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@echo '  TIDY  $<'
	@clang $(ALL_CPPFLAGS) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -fno-caret-diagnostics
	@touch $@

-include $(wildcard $(TIDY_STAMPS:=.d))
