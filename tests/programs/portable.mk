# One program for each CPU. The arm64 one signs its return addresses, as distributions' programs do.
PORTABLE := $(FIXTURES)/portable
PORTABLE_SOURCES := tests/programs/portable/main.c tests/programs/portable/parse.cc

portable_x86_64 := gcc -O2
# gcc-multilib would bring <asm/>, but cannot be installed beside a cross compiler.
portable_i386 = gcc -m32 -O2 -idirafter /usr/include/$(shell gcc -print-multiarch)
portable_i386-O0 = $(portable_i386) -O0 -fno-pie -no-pie -gdwarf-4 -gz
portable_i386-clang = $(subst gcc -m32,clang -m32 -fPIC -Dnoipa=noinline,$(portable_i386))
portable_arm64 = aarch64-linux-gnu-gcc -O2 -mbranch-protection=standard -mno-outline-atomics \
	-idirafter /usr/include/$(shell gcc -print-multiarch)
portable_arm64-O0 = $(portable_arm64) -O0
portable_arm64-patchable = $(portable_arm64) -fpatchable-function-entry=4,2
PORTABLE_PROGRAMS := $(addprefix $(PORTABLE)/,x86_64 i386 i386-O0 i386-clang arm64 arm64-O0 arm64-patchable)

fixtures: $(PORTABLE_PROGRAMS) $(PORTABLE)/riscv64.o

$(PORTABLE_PROGRAMS): $(PORTABLE)/%: $(PORTABLE_SOURCES)
	@mkdir -p $(@D)
	@$(portable_$*) -g -o $@ $^ -lstdc++ -Wl,-rpath,'$$ORIGIN/$(firstword $(subst -, ,$*))-lib'

# The arm64 guest has no C++ library of its own.
fixtures: $(PORTABLE)/arm64-lib/libstdc++.so.6
$(PORTABLE)/arm64-lib/libstdc++.so.6:
	@mkdir -p $(@D)
	@cp /usr/aarch64-linux-gnu/lib/$(@F) $@

$(PORTABLE)/%.o:
	@mkdir -p $(@D)
	@echo 'int main(void) { return 0; }' | clang -target $*-linux-gnu -g -x c -c -o $@ -

fixtures: $(addprefix $(PORTABLE)/narrow-,i386 i386-O0 i386-clang)
$(PORTABLE)/narrow-%: tests/programs/portable/narrow.c
	@mkdir -p $(@D)
	@$(portable_$*) -g -o $@ $<
