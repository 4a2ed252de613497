fixtures: $(FIXTURES)/shop

$(FIXTURES)/shop: Documentation/examples/shop.c
	@mkdir -p $(@D)
	@gcc -O2 -g $(WARNINGS) -Wno-missing-prototypes -o $@ $(abspath $<)
