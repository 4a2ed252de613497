fixtures: $(FIXTURES)/kept $(FIXTURES)/odd_names

$(FIXTURES)/kept: tests/programs/kept.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -Wl,--build-id -o $@ $<

$(FIXTURES)/odd_names: tests/programs/odd_names.cc
	@mkdir -p $(@D)
	@$(CXX) -O0 -g -o $@ $<
