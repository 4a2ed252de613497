# make install, uninstall, deb, portable and man.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/probe
bashdir ?= $(datadir)/bash-completion/completions
zshdir ?= $(datadir)/zsh/site-functions
INSTALL ?= install

EXAMPLES := $(wildcard Documentation/examples/*.c)

.PHONY: install uninstall deb portable man lint-man

# The page is installed as probe.1, since perf has a perf-probe.1 of its own.
install: $(PROGRAM)
	$(INSTALL) -D -m 755 $(PROGRAM) '$(DESTDIR)$(bindir)/probe'
	$(INSTALL) -D -m 644 perf-probe.1 '$(DESTDIR)$(mandir)/man1/probe.1'
	$(INSTALL) -D -m 644 packaging/completion.bash '$(DESTDIR)$(bashdir)/probe'
	$(INSTALL) -D -m 644 packaging/completion.zsh '$(DESTDIR)$(zshdir)/_probe'
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(docdir)' CHANGELOG.md
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(docdir)/examples' $(EXAMPLES)

uninstall:
	$(RM) '$(DESTDIR)$(bindir)/probe' '$(DESTDIR)$(mandir)/man1/probe.1' \
		'$(DESTDIR)$(bashdir)/probe' '$(DESTDIR)$(zshdir)/_probe'
	$(RM) $(foreach file,CHANGELOG.md $(EXAMPLES:Documentation/%=%),'$(DESTDIR)$(docdir)/$(file)')
	-rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(docdir)/examples' '$(DESTDIR)$(docdir)'

# Leaves probe_VERSION_ARCHITECTURE.deb, or $(DEB). With shared libraries, it gets their fixes.
DEB ?= .
deb: $(PROGRAM)
	@$(RM) -r $(O)/deb
	@mkdir $(O)/deb
	@$(MAKE) -s install LINK=shared PROGRAM=$(O)/deb/probe DESTDIR=$(O)/deb/debian/probe \
		prefix=/usr zshdir=/usr/share/zsh/vendor-completions
	@packaging/build-deb $(O)/deb '$(DEB)'

# Leaves a copy with all its libraries, for a machine on which nothing can be installed.
PORTABLE_ARCHIVE ?= probe-portable.tar.gz
portable: $(LIBRARY) $(CMD_SOURCES:%.c=$(O)/%.o)
	@$(MAKE) -s all LINK=shared PROGRAM=$(O)/probe-shared
	@packaging/build-portable $(O)/probe-shared '$(PORTABLE_ARCHIVE)'

# perf-probe.1 is committed, so that installing needs no generator.
man:
	@tests/setup/install lint
	@mkdir -p $(O)
	@packaging/build-manual >$(O)/perf-probe.1 && mv $(O)/perf-probe.1 .

lint-man:
	@packaging/build-manual | cmp -s - perf-probe.1 || \
		{ echo 'perf-probe.1 differs from Documentation/. Run `make man`.' >&2; exit 1; }
