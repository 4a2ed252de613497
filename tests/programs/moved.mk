fixtures: $(FIXTURES)/moved $(FIXTURES)/moved-arm64

$(FIXTURES)/moved: tests/programs/moved.c
	@mkdir -p $(@D)
	@gcc -O2 -g -fcf-protection -o $@ $<

$(FIXTURES)/moved-arm64: tests/programs/moved.c
	@mkdir -p $(@D)
	@aarch64-linux-gnu-gcc -O2 -g -o $@ $<
