fixtures: $(FIXTURES)/busy $(FIXTURES)/edges

$(FIXTURES)/busy $(FIXTURES)/edges: $(FIXTURES)/%: tests/programs/%.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread -o $@ $<
