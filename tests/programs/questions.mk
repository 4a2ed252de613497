fixtures: $(FIXTURES)/questions $(FIXTURES)/jobs

$(FIXTURES)/questions $(FIXTURES)/jobs: $(FIXTURES)/%: tests/programs/%.c
	@mkdir -p $(@D)
	@gcc -O1 -g -pthread -o $@ $<
