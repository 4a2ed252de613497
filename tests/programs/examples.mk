fixtures: $(FIXTURES)/shop

$(FIXTURES)/shop: Documentation/examples/shop.c
	@mkdir -p $(@D)
	@gcc -O2 -g $(WARNINGS) -Wno-missing-prototypes -o $@ $(abspath $<)

# The program of bpf.md, built as that page says.
fixtures: $(FIXTURES)/page/prog.o

$(FIXTURES)/page/prog.o: Documentation/bpf.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/ { /^```c/d; /^```/q; p }' $< >$(@D)/prog.c
	@grep -m1 '^clang ' $< | (cd $(@D) && sh)
