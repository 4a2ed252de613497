HAZARDS := PLAIN SWITCH CONTEXT CANCEL PLUGIN BACKTRACE SIGNAL_STACK

fixtures: $(HAZARDS:%=$(FIXTURES)/hazards/reach-%) $(FIXTURES)/hazards/libreach.so $(FIXTURES)/hazards/nops

$(FIXTURES)/hazards/reach-%: tests/programs/hazards/reach.c
	@mkdir -p $(@D)
	@gcc -O2 -g -D$* -o $@ $<

$(FIXTURES)/hazards/libreach.so: tests/programs/hazards/reach.c
	@mkdir -p $(@D)
	@gcc -O2 -g -shared -fPIC -o $@ $<

$(FIXTURES)/hazards/nops: tests/programs/hazards/nops.c
	@mkdir -p $(@D)
	@gcc -O2 -g -o $@ $<
