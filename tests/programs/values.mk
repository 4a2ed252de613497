# Results, Rust enums and SDT operands, from each compiler and for each CPU.
VALUES := $(FIXTURES)/values

values_gcc := gcc -O2 -g
values_clang := clang -O2 -g
values_untyped := gcc -O2 -g1
values_arm64 = aarch64-linux-gnu-gcc -O2 -g -idirafter /usr/include/$(shell gcc -print-multiarch)

fixtures: $(addprefix $(VALUES)/,results-gcc results-clang results-untyped results-arm64 \
	classes-gcc classes-clang classes-arm64 markers-gcc markers-untyped markers-arm64 \
	go-amd64 go-arm64 enums)

$(VALUES)/results-%: tests/programs/values/results.c
	@mkdir -p $(@D)
	@$(values_$*) -o $@ $<

$(VALUES)/classes-%: tests/programs/values/classes.cc
	@mkdir -p $(@D)
	@$(values_$*) -std=c++17 -fno-exceptions -o $@ $<

$(VALUES)/markers-%: tests/programs/values/markers.c
	@mkdir -p $(@D)
	@$(values_$*) -fno-section-anchors -DTWIN=1 -c -o $@.o $<
	@$(values_$*) -fno-section-anchors -DTWIN=2 -o $@ $< $@.o

$(VALUES)/go-%: tests/programs/values/results.go
	@mkdir -p $(@D)
	@GOARCH=$* go build -o $@ $<

$(VALUES)/enums: tests/programs/values/enums.rs
	@mkdir -p $(@D)
	@rustc --edition 2021 -O -g -o $@ $<
