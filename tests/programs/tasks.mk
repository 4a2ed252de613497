fixtures: $(FIXTURES)/tasks

$(FIXTURES)/tasks: tests/programs/tasks.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread -o $@ $<
