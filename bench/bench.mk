# `make bench` prints the tables of Documentation/performance.md.
# ONLY=REGEX picks rows, PARTS picks tables, and SEED draws other programs and functions.
# BASELINE=PATH holds ./probe, or PROBE=PATH, against another build in place of the peers.

.PHONY: bench bench-counts bench-programs

# `native` probes programs that it has built: on this machine as root, and else in a guest.
PARTS ?= lookups native kernel oneliners
BENCH := build/bench
# perf keeps copies of what it reads in the home folder.
BENCH_PYTHON = env HOME=/tmp/probe-bench XDG_CACHE_HOME=$${XDG_CACHE_HOME:-$$HOME/.cache} \
	PROBE=$(abspath $(or $(PROBE),$(PROGRAM))) BASELINE=$(abspath $(BASELINE)) ONLY='$(ONLY)' SEED=$(or $(SEED),1) /usr/bin/python3 -B

bench:
	@tests/setup/install build guest test bench
	@$(MAKE) -s $(SUBMAKE_FLAGS) all bench-programs >&2
	@for name in perf bpftrace redis; do tests/setup/fetch $$name >/dev/null; done
	@set -e; for part in $(PARTS); do case $$part:$$(id -u) in \
		kernel:* | oneliners:* | native:[!0]*) GUEST_TIMEOUT=1800 tests/guest 6.12 "$(BENCH_PYTHON) bench/$$part.py" ;; \
		*) $(BENCH_PYTHON) bench/$$part.py ;; \
	esac; done

# Prints the rates of Documentation/source-level.md. ONLY picks programs, and SEED draws other lines.
bench-counts:
	@tests/setup/install build guest test bench
	@$(MAKE) -s $(SUBMAKE_FLAGS) all >&2
	@$(BENCH_PYTHON) bench/count_programs.py
	@if [ $$(id -u) = 0 ]; then $(BENCH_PYTHON) bench/exactness.py; \
		else GUEST_TIMEOUT=14400 tests/guest 6.12 "$(BENCH_PYTHON) bench/exactness.py"; fi

bench-programs: $(addprefix $(BENCH)/,work small many) $(FIXTURES)/jobs

$(BENCH)/work: bench/work.c
$(BENCH)/small: tests/cases/line-locals/app.c
$(BENCH)/work $(BENCH)/small:
	@mkdir -p $(@D)
	@gcc -O2 -g -o $@ $<

$(BENCH)/many:
	@mkdir -p $(@D)
	@{ echo '.section .note.GNU-stack; .text; .globl main; main: xor %eax, %eax; ret'; \
		seq -f s%05g 0 49999 | sed 's/.*/.type &, @function; &: push %rbx; pop %rbx; ret; .size &, 3/'; } | \
		gcc -x assembler -o $@ -
