fixtures: $(FIXTURES)/upgrade/ticker $(FIXTURES)/upgrade/libtick.so.1.2

$(FIXTURES)/upgrade/libtick.so.1.%: tests/programs/upgrade/lib.c
	@mkdir -p $(@D)
	@$(CC) -O1 -g -shared -fPIC -DVERSION=$* -Wl,-soname,libtick.so.1 -o $@ $<

$(FIXTURES)/upgrade/ticker: tests/programs/upgrade/ticker.c $(FIXTURES)/upgrade/libtick.so.1.1
	@$(CC) -O2 -g -o $@ $^ -Wl,-rpath,'$$ORIGIN/lib'
