# Lua as `make bench-counts` builds it, and what gcov says of a run.
fixtures: $(FIXTURES)/lua/truth.json

$(FIXTURES)/lua/truth.json: bench/count_programs.py bench/counts/work.lua
	@mkdir -p $(@D)
	@/usr/bin/python3 -B bench/count_programs.py lua >$@
	@for kind in plain gcc clang lto; do install -D build/bench/counts/lua/$$kind/app $(@D)/$$kind/app; done

fixtures: $(FIXTURES)/merged_rounds

$(FIXTURES)/merged_rounds: tests/programs/merged_rounds.c
	@mkdir -p $(@D)
	@gcc -O3 -g -o $@ $<

fixtures: $(FIXTURES)/traceless-gcc $(FIXTURES)/traceless-clang

$(FIXTURES)/traceless-%: tests/programs/traceless.c
	@mkdir -p $(@D)
	@$* -O2 -g -o $@ $<

fixtures: $(FIXTURES)/erased-g++ $(FIXTURES)/erased-clang++ $(FIXTURES)/stale

$(FIXTURES)/erased-%: tests/programs/erased.cc
	@mkdir -p $(@D)
	@$* -O2 -g -o $@ $<

$(FIXTURES)/stale: tests/programs/stale.c
	@mkdir -p $(@D)
	@clang -O2 -g -o $@ $<

fixtures: $(FIXTURES)/libpugixml.so

$(FIXTURES)/libpugixml.so:
	@mkdir -p $(@D)
	@clang++ -O2 -g -w -fPIC -shared $$(tests/setup/fetch source pugixml)/src/pugixml.cpp -o $@

fixtures: $(FIXTURES)/sourceless

$(FIXTURES)/sourceless: tests/programs/traceless.c
	@mkdir -p $(@D)
	@clang -O2 -g -xc - -o $@ <$<

fixtures: $(FIXTURES)/jimsh

$(FIXTURES)/jimsh:
	@mkdir -p $(@D)
	@gcc -O2 -flto=1 -g -w $$(tests/setup/fetch source jimtcl)/autosetup/jimsh0.c -o $@

fixtures: $(FIXTURES)/local_class

$(FIXTURES)/local_class: tests/programs/local_class.cc
	@mkdir -p $(@D)
	@g++ -O2 -g -o $@ $<

fixtures: $(FIXTURES)/mujs

$(FIXTURES)/mujs:
	@mkdir -p $(@D)
	@cd $$(tests/setup/fetch source mujs) && gcc -O2 -g -w -c jsvalue.c -o $(abspath $@).o && \
		gcc -w $$(ls js*.c | grep -v jsvalue) regexp.c utf.c main.c $(abspath $@).o -lm -o $(abspath $@)

fixtures: $(FIXTURES)/byacc/grammar.y

$(FIXTURES)/byacc/grammar.y:
	@mkdir -p $(@D)
	@cd $$(tests/setup/fetch source byacc) && for level in 0 2; do \
		clang -O$$level -g -w $$(ls *.c | grep -v btyaccpar) -o $(abspath $(@D))/O$$level || exit; done && \
		cp test/calc1.y $(abspath $@)
