# One program in every shape of debug data that a lookup has to read.
LOOKUP := $(FIXTURES)/lookup
LOOKUP_SOURCES := tests/programs/lookup
LOOKUP_C := $(LOOKUP_SOURCES)/first.c $(LOOKUP_SOURCES)/second.c

lookup_gcc := gcc
lookup_gcc-dwarf4 := gcc -gdwarf-4
lookup_gcc-dwarf64 := gcc -gdwarf64
lookup_gcc-inline-strings := gcc -fno-merge-debug-strings
lookup_gcc-lto := gcc -flto
lookup_gcc-split := gcc -gsplit-dwarf
lookup_gcc-split-dwarf4 := gcc -gsplit-dwarf -gdwarf-4
lookup_gcc-zlib := gcc -gz=zlib
lookup_gcc-zlib-gnu := gcc -gz=zlib-gnu
lookup_gcc-zstd := gcc -Wl,--compress-debug-sections=zstd
lookup_clang := clang
lookup_clang-dwarf4 := clang -gdwarf-4
lookup_clang-lto := clang -flto -fuse-ld=lld
LOOKUP_PROGRAMS := $(addprefix $(LOOKUP)/,gcc gcc-dwarf4 gcc-dwarf64 gcc-inline-strings gcc-lto \
	gcc-split gcc-split-dwarf4 gcc-zlib gcc-zlib-gnu gcc-zstd clang clang-dwarf4 clang-lto)

fixtures: $(LOOKUP_PROGRAMS) $(addprefix $(LOOKUP)/,dwz dwz-cxx g++ g++-types clang++ go rust)

$(LOOKUP_PROGRAMS): $(LOOKUP)/%: $(LOOKUP_C) $(LOOKUP_SOURCES)/shared.h
	@mkdir -p $(@D)
	@$(lookup_$*) -O2 -g -Wl,--build-id -o $@ $(LOOKUP_C)

$(LOOKUP)/g++ $(LOOKUP)/clang++: $(LOOKUP_SOURCES)/shapes.cc
	@mkdir -p $(@D)
	@$(@F) -O2 -g -o $@ $<

$(LOOKUP)/g++-types: $(LOOKUP_SOURCES)/shapes.cc
	@mkdir -p $(@D)
	@g++ -O2 -g -fdebug-types-section -o $@ $<

# dwz moves what two files share to a third, which is named relative to them.
$(LOOKUP)/dwz: $(LOOKUP)/gcc
$(LOOKUP)/dwz-cxx: $(LOOKUP)/g++
$(LOOKUP)/dwz $(LOOKUP)/dwz-cxx:
	@cp $< $@ && cp $< $@.twin
	@dwz -m $@.shared -M $(@F).shared $@ $@.twin

$(LOOKUP)/go: $(LOOKUP_SOURCES)/main.go
	@mkdir -p $(@D)
	@go build -o $@ $<

$(LOOKUP)/rust: $(LOOKUP_SOURCES)/main.rs
	@mkdir -p $(@D)
	@MAKEFLAGS= rustc -O -g -o $@ $<
