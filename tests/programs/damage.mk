# Files that are small enough to damage by the hundred: orders.c in the shapes of a kernel that has
# only BTF, and of a module.
fixtures: $(FIXTURES)/mangle $(FIXTURES)/small/vmlinux $(FIXTURES)/small/module.ko

$(FIXTURES)/mangle: tests/programs/mangle.c
	@mkdir -p $(@D)
	@gcc $(ALL_CPPFLAGS) -o $@ $< -lglib-2.0

$(FIXTURES)/small/vmlinux: tests/programs/orders.c
	@mkdir -p $(@D)
	@gcc -O2 -gbtf -no-pie -Wl,-z,noseparate-code,--defsym=_text=_init,--defsym=_stext=_init \
		-Wl,--defsym=_etext=_fini -o $@ $<

$(FIXTURES)/small/module.ko: tests/programs/orders.c
	@mkdir -p $(@D)
	@echo 'const char info[] __attribute__((section(".modinfo"))) = "name=small";' \
		'char this[64] __attribute__((section(".gnu.linkonce.this_module")));' | \
		gcc -O2 -g -fno-pic -include $< -x c -c -o $@ -
