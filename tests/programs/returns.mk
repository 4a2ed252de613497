# Programs whose calls are hard to time: they end in jumps, or switch and unwind their stacks.
RETURNS := $(FIXTURES)/returns
RETURNS_SOURCES := tests/programs/returns

jumps_gcc := gcc -O2
jumps_clang := clang -Os -Dnoipa=weak
jumps_no-plt := gcc -O2 -fno-plt -fcf-protection
jumps_stripped := gcc -O2 -s -rdynamic -no-pie
jumps_arm64 := aarch64-linux-gnu-gcc -O2
JUMPS := $(addprefix $(RETURNS)/jumps-,gcc clang no-plt stripped arm64)

fixtures: $(JUMPS) $(addprefix $(RETURNS)/,fibers unwinds go rust)

$(JUMPS): $(RETURNS)/jumps-%: $(RETURNS_SOURCES)/jumps.c $(RETURNS_SOURCES)/library.c
	@mkdir -p $(@D)
	@$(firstword $(jumps_$*)) -O2 -g -shared -fPIC -o $(@D)/libjumps-$*.so $(lastword $^)
	@$(jumps_$*) -g -o $@ $< -L$(@D) -l:libjumps-$*.so '-Wl,-rpath,$$ORIGIN'

$(RETURNS)/fibers: $(RETURNS_SOURCES)/fibers.c
	@mkdir -p $(@D)
	@gcc -O2 -g -pthread -o $@ $<

$(RETURNS)/unwinds: $(RETURNS_SOURCES)/unwinds.cc
	@mkdir -p $(@D)
	@g++ -O2 -g -pthread -o $@ $<

$(RETURNS)/go: $(RETURNS_SOURCES)/panics.go
	@mkdir -p $(@D)
	@go build -o $@ $<

$(RETURNS)/rust: $(RETURNS_SOURCES)/panics.rs
	@mkdir -p $(@D)
	@MAKEFLAGS= rustc -O -g -o $@ $<
