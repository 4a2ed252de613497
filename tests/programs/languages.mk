# Strings, slices and smart pointers, from each compiler and library, optimised and not.
LANGUAGES := $(FIXTURES)/languages
NEW_COMPILERS = $$(tests/setup/fetch compilers)

languages_gcc := g++
languages_clang := clang++
languages_libcxx := clang++ -stdlib=libc++
languages_new = $(NEW_COMPILERS)/bin/clang++ -stdlib=libc++ -static-libstdc++
go_old := /usr/bin/go
go_new = $(NEW_COMPILERS)/bin/go
rust_old := /usr/bin/rustc
rust_new = $(NEW_COMPILERS)/bin/rustc
go_O0 := -gcflags='-N -l'
go_stripped := -ldflags='-s -w'

# libc++'s printers are in no package of Debian's.
PRINTED := $(foreach level,O0 O2,$(addsuffix -$(level),go-old go-new rust-old rust-new cxx-gcc cxx-clang))

fixtures: $(addprefix $(LANGUAGES)/,$(PRINTED) $(PRINTED:%=gdb/%) go-old-stripped go-new-stripped \
	cxx-libcxx-O0 cxx-libcxx-O2 cxx-new-O0 cxx-new-O2)

stem_word = $(word $1,$(subst -, ,$*))

$(LANGUAGES)/go-%: tests/programs/languages/values.go
	@mkdir -p $(@D)
	@env -u GOROOT $(go_$(call stem_word,1)) build $(go_$(call stem_word,2)) -o $@ $<

$(LANGUAGES)/rust-%: tests/programs/languages/values.rs
	@mkdir -p $(@D)
	@MAKEFLAGS= $(rust_$(call stem_word,1)) --edition 2021 -C opt-level=$(subst O,,$(call stem_word,2)) -g -o $@ $<

$(LANGUAGES)/cxx-%: tests/programs/languages/values.cc
	@mkdir -p $(@D)
	@$(languages_$(call stem_word,1)) -$(call stem_word,2) -g -std=c++20 -o $@ $<

# What gdb makes of each, which would take long in a guest.
$(LANGUAGES)/gdb/%: $(LANGUAGES)/% tests/gdb/printers.py
	@mkdir -p $(@D)
	@TOOLCHAIN=$(if $(findstring new,$*),$(NEW_COMPILERS)) SHOWN=$@ PYTHONDONTWRITEBYTECODE=1 gdb -nx -batch-silent \
		-iex 'set debuginfod enabled off' -iex 'set auto-load off' -x tests/gdb/printers.py $< >/dev/null

fixtures: $(FIXTURES)/web

$(FIXTURES)/web: tests/programs/languages/web.go
	@mkdir -p $(@D)
	@go build -o $@ $<
