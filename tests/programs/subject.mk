fixtures: $(FIXTURES)/subject

$(FIXTURES)/subject: tests/programs/subject.c
	@mkdir -p $(@D)
	@gcc -O1 -g -pthread -o $@ $<
