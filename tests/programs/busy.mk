fixtures: $(FIXTURES)/busy

$(FIXTURES)/busy: tests/programs/busy.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread -o $@ $<
