fixtures: $(FIXTURES)/sums $(FIXTURES)/bpf_fetches

$(FIXTURES)/sums: tests/programs/sums.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread -o $@ $<

$(FIXTURES)/bpf_fetches: tests/programs/bpf_fetches.c $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)
