fixtures: $(FIXTURES)/reports

$(FIXTURES)/reports: tests/programs/reports.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -fomit-frame-pointer -pthread -o $@ $<
