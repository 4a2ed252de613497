# make fuzz [FUZZ='TARGET...'] [FUZZ_SECONDS=N]

FUZZ_SECONDS ?= 30
FUZZ_OBJECTS := $(O)/tests/fuzz/targets.o $(O)/tests/fuzz/feed.o
ACTION_OBJECTS := $(filter-out %/main.o,$(CMD_SOURCES:%.c=$(O)/%.o))

.PHONY: fuzz

fuzz:
	@tests/setup/install build test
	@$(MAKE) $(SUBMAKE_FLAGS) $(FUZZ_FIXTURES)
	@$(MAKE) $(SUBMAKE_FLAGS) build/fuzz/fuzzer O=build/fuzz SANITIZE=1 CC=clang \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link'
	@tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ)

FUZZ_FIXTURES := $(addprefix $(FIXTURES)/,orders bpf/maps.bpf.o bpf/mixed.bpf.o small/vmlinux \
	small/module.ko portable/x86_64 portable/arm64 lookup/gcc lookup/gcc-dwarf4 lookup/gcc-lto \
	lookup/gcc-zlib lookup/clang)

$(O)/fuzzer: $(O)/tests/fuzz/libfuzzer.o $(FUZZ_OBJECTS) $(ACTION_OBJECTS) $(LIBRARY)
	@$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LDLIBS)

$(O)/tests/unit/fuzz_findings: $(FUZZ_OBJECTS) $(ACTION_OBJECTS)
