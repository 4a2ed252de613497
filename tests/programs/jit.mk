fixtures: $(FIXTURES)/jit

$(FIXTURES)/jit: tests/programs/jit.c
	@mkdir -p $(@D)
	@gcc -O1 -g -fno-omit-frame-pointer -o $@ $<
