fixtures: $(addprefix $(FIXTURES)/expressions/,gcc-O0 gcc-O2 clang-O0 clang-O2 stripped static)

EXPRESSIONS_LINK = -w -o $@ $^ -Wl,-rpath,'$$ORIGIN'

$(FIXTURES)/expressions/libvalues.so: tests/programs/expressions/library.c
	@mkdir -p $(@D)
	@gcc -O2 -g -shared -fPIC -Wl,-soname,$(@F) -o $@ $<

$(FIXTURES)/expressions/gcc-%: tests/programs/expressions/main.c $(FIXTURES)/expressions/libvalues.so
	@gcc -$* -g $(EXPRESSIONS_LINK)

$(FIXTURES)/expressions/clang-%: tests/programs/expressions/main.c $(FIXTURES)/expressions/libvalues.so
	@clang -$* -g $(EXPRESSIONS_LINK)

$(FIXTURES)/expressions/stripped: tests/programs/expressions/main.c $(FIXTURES)/expressions/libvalues.so
	@gcc -O2 -s -rdynamic $(EXPRESSIONS_LINK)

$(FIXTURES)/expressions/static: $(addprefix tests/programs/expressions/,main.c library.c)
	@mkdir -p $(@D)
	@gcc -O2 -g -static -w -o $@ $^
