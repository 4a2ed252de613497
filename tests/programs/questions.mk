fixtures: $(FIXTURES)/questions

$(FIXTURES)/questions: tests/programs/questions.c
	@mkdir -p $(@D)
	@gcc -O1 -g -pthread -o $@ $<
