# Buffers, long strings and memory that a call fills.
buffers_gcc := gcc -O2
buffers_clang := clang -O2
buffers_unoptimised := gcc -O0

fixtures: $(addprefix $(FIXTURES)/buffers-,gcc clang unoptimised)

$(FIXTURES)/buffers-%: tests/programs/buffers/buffers.c
	@mkdir -p $(@D)
	@$(buffers_$*) -g -o $@ $<
