# What tests/live/install.bats installs: the Debian package, and a build from a clone. The clone is
# built by clang without optimisation, which is quick, and shows that clang takes the code.
ifeq ($(O),build)
fixtures: build/demo/app $(FIXTURES)/install/probe.deb $(FIXTURES)/install/portable.tar.gz install-from-clone
endif

$(FIXTURES)/install/probe.deb: $(PROGRAM) perf-probe.1 $(wildcard packaging/*)
	@mkdir -p $(@D)
	@MAINTAINER='probe tests <root@localhost>' DPKG_DEB_COMPRESSOR_TYPE=none \
		$(MAKE) -s -o $(PROGRAM) deb DEB=$@ >/dev/null

$(FIXTURES)/install/portable.tar.gz: $(PROGRAM) $(wildcard packaging/*)
	@mkdir -p $(@D)
	@$(MAKE) -s portable PORTABLE_ARCHIVE=$@ >/dev/null

fixtures: $(FIXTURES)/install/static-busy
$(FIXTURES)/install/static-busy: tests/programs/busy.c
	@mkdir -p $(@D)
	@gcc -O2 -g -static -pthread -o $@ $<

.PHONY: install-from-clone
install-from-clone:
	+@tests/setup/install-from-clone $(FIXTURES)/install
