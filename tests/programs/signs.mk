signs_gcc := gcc
signs_clang := clang
signs_arm64 := aarch64-linux-gnu-gcc
SIGNS_PROGRAMS := $(addprefix $(FIXTURES)/signs-,gcc clang arm64)

fixtures: $(SIGNS_PROGRAMS)

$(SIGNS_PROGRAMS): $(FIXTURES)/signs-%: tests/programs/signs.c
	@mkdir -p $(@D)
	@$(signs_$*) -O2 -static -o $@ $<
