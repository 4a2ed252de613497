EXPRESSIONS := $(FIXTURES)/expressions

# Each folder is a way to reach thread-local data, with its own library.
expressions_descriptors := gcc -mtls-dialect=gnu2
expressions_musl := musl-gcc
expressions_arm64 := aarch64-linux-gnu-gcc
expressions_cc = $(or $(expressions_$(notdir $(@D))),gcc)
EXPRESSIONS_LINK = -w -o $@ $^ -Wl,-rpath,'$$ORIGIN'

fixtures: $(addprefix $(EXPRESSIONS)/,gcc-O0 gcc-O2 clang-O0 clang-O2 stripped static reopen musl/static \
	arm64/static arm64/reopen $(foreach way,descriptors musl arm64,$(way)/gcc-O2 $(way)/libvalues.so) libvalues.so)

%/libvalues.so: tests/programs/expressions/library.c
	@mkdir -p $(@D)
	@$(expressions_cc) -O2 -g -shared -fPIC -Wl,-soname,$(@F) -o $@ $<

$(EXPRESSIONS)/%/gcc-O2: tests/programs/expressions/main.c $(EXPRESSIONS)/%/libvalues.so
	@$(expressions_cc) -O2 -g $(EXPRESSIONS_LINK)

$(EXPRESSIONS)/gcc-%: tests/programs/expressions/main.c $(EXPRESSIONS)/libvalues.so
	@gcc -$* -g $(EXPRESSIONS_LINK)

$(EXPRESSIONS)/clang-%: tests/programs/expressions/main.c $(EXPRESSIONS)/libvalues.so
	@clang -$* -g $(EXPRESSIONS_LINK)

$(EXPRESSIONS)/stripped: tests/programs/expressions/main.c $(EXPRESSIONS)/libvalues.so
	@gcc -O2 -s -rdynamic $(EXPRESSIONS_LINK)

$(addprefix $(EXPRESSIONS)/,static musl/static arm64/static): $(addprefix tests/programs/expressions/,main.c library.c)
	@mkdir -p $(@D)
	@$(expressions_cc) -O2 -g -static -u pthread_create -w -o $@ $^

$(addprefix $(EXPRESSIONS)/,reopen arm64/reopen): tests/programs/expressions/reopen.c
	@mkdir -p $(@D)
	@$(expressions_cc) -O2 -w -o $@ $<
