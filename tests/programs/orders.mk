BPF_SOURCES := $(wildcard Documentation/examples/*.bpf.c tests/programs/bpf/*.bpf.c)
BPF_CFLAGS = -O2 -g -Wall -Werror -target bpf -idirafter /usr/include/$(shell $(CC) -print-multiarch)

fixtures: $(FIXTURES)/orders $(FIXTURES)/old_attrs.so
fixtures: $(patsubst %.c,$(FIXTURES)/bpf/%.o,$(notdir $(BPF_SOURCES)))

$(FIXTURES)/orders: tests/programs/orders.c
	@mkdir -p $(@D)
	@gcc -O2 -g -fomit-frame-pointer -o $@ $<

$(FIXTURES)/bpf/%.o: Documentation/examples/%.c
	@mkdir -p $(@D)
	@clang $(BPF_CFLAGS) -c -o $@ $<

$(FIXTURES)/bpf/%.o: tests/programs/bpf/%.c
	@mkdir -p $(@D)
	@clang $(BPF_CFLAGS) -c -o $@ $<

$(FIXTURES)/old_attrs.so: tests/programs/old_attrs.c
	@mkdir -p $(@D)
	@$(CC) -O2 -shared -fPIC -o $@ $<
