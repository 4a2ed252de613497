# `make bench` prints the tables of Documentation/performance.md.
# ONLY=REGEX picks rows, PARTS picks tables, and SEED draws other functions.
# BASELINE=PATH holds ./probe, or PROBE=PATH, against another build in place of the peers.

.PHONY: bench bench-programs

# `native` is left out, since it needs root and probes the workload on this machine.
PARTS ?= lookups variables replay 6.12 6.1 multi
BENCH := build/bench
# perf keeps copies of what it reads in the home folder.
BENCH_PYTHON = env HOME=/tmp/probe-bench XDG_CACHE_HOME=$${XDG_CACHE_HOME:-$$HOME/.cache} \
	PROBE=$(abspath $(or $(PROBE),$(PROGRAM))) BASELINE=$(abspath $(BASELINE)) ONLY='$(ONLY)' SEED=$(or $(SEED),1) /usr/bin/python3 -B

bench:
	@tests/setup/install build guest test bench
	@$(MAKE) -s $(SUBMAKE_FLAGS) all bench-programs >&2
	@tests/setup/fetch perf >/dev/null
	@set -e; for part in $(PARTS); do case $$part in \
		lookups | variables | replay | native) $(BENCH_PYTHON) bench/$$part.py ;; \
		*) GUEST_TIMEOUT=1800 tests/guest $$part "$(BENCH_PYTHON) bench/live.py" ;; \
	esac; done

bench-programs: $(addprefix $(BENCH)/,work work-small small marked floor)

$(BENCH)/work: FUNCTIONS = $(foreach digit,0 1 2 3 4 5 6 7 8 9,THOUSAND($(digit)))
$(BENCH)/work-small: FUNCTIONS = THOUSAND(0)
$(BENCH)/work $(BENCH)/work-small: bench/work.c
	@mkdir -p $(@D)
	@gcc -O1 -g '-DFUNCTIONS=$(FUNCTIONS)' -o $@ $<

$(BENCH)/small: tests/cases/line-locals/app.c
$(BENCH)/marked: tests/cases/sdt-semaphore/app.c
$(BENCH)/small $(BENCH)/marked:
	@mkdir -p $(@D)
	@gcc -O2 -g -o $@ $<

$(BENCH)/floor: bench/floor.c
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(ALL_LDLIBS)
