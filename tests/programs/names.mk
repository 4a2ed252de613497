# Functions that share a name, a place or their code.
NAMES := $(FIXTURES)/names
NAMES_SOURCES := tests/programs/names
NAMES_C := $(addprefix $(NAMES_SOURCES)/,main.c disk/util.c net/util.c)

names_plain := -g
names_twin := -g
names_bare :=
names_gold := -g -ffunction-sections -fuse-ld=gold -Wl,--icf=all
names_lld := -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all
names_lld-bare := -ffunction-sections -fuse-ld=lld -Wl,--icf=all
NAMES_PROGRAMS := $(addprefix $(NAMES)/,plain twin bare gold lld lld-bare)

fixtures: $(NAMES_PROGRAMS) $(addprefix $(NAMES)/,cxx rust go ranges)

$(NAMES_PROGRAMS): $(NAMES)/%: $(NAMES_C) $(NAMES_SOURCES)/common.h
	@mkdir -p $(@D)
	@gcc -O2 $(names_$*) -o $@ $(NAMES_C)

$(NAMES)/cxx: $(NAMES_SOURCES)/shapes.cc
	@mkdir -p $(@D)
	@g++ -O2 -g -o $@ $<

$(NAMES)/rust: $(NAMES_SOURCES)/shapes.rs
	@mkdir -p $(@D)
	@MAKEFLAGS= rustc -O -g -o $@ $<

$(NAMES)/go: $(NAMES_SOURCES)/lines.go
	@mkdir -p $(@D)
	@go build -o $@ $<

$(NAMES)/ranges: $(NAMES_SOURCES)/ranges.s
	@mkdir -p $(@D)
	@gcc -o $@ $<
