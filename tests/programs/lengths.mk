fixtures: $(FIXTURES)/lengths

$(FIXTURES)/lengths: tests/programs/lengths.c
	@mkdir -p $(@D)
	@$(CC) -O0 -g -o $@ $<
