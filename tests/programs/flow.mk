# One program with each shape of jump table.
flow_gcc := gcc -O2
flow_gcc-O0 := gcc -O0
flow_gcc-fixed := gcc -O2 -fno-pie -no-pie
flow_clang := clang -O2
flow_arm64 := aarch64-linux-gnu-gcc -Os
flow_arm64-O0 := aarch64-linux-gnu-gcc -O0
flow_arm64-clang := clang -O2 -target aarch64-linux-gnu -fuse-ld=lld
FLOW_PROGRAMS := $(addprefix $(FIXTURES)/flow/,gcc gcc-O0 gcc-fixed clang arm64 arm64-O0 arm64-clang)

fixtures: $(FLOW_PROGRAMS)

$(FLOW_PROGRAMS): $(FIXTURES)/flow/%: tests/programs/once/flow.c
	@mkdir -p $(@D)
	@$(flow_$*) -o $@ $<
