# Strings, slices and smart pointers, from each compiler and library, optimised and not.
LANGUAGES := $(FIXTURES)/languages

languages_gcc := g++
languages_clang := clang++
languages_libcxx := clang++ -stdlib=libc++

fixtures: $(addprefix $(LANGUAGES)/,go-O0 go-O2 rust-O0 rust-O2 \
	$(foreach compiler,gcc clang libcxx,cxx-$(compiler)-O0 cxx-$(compiler)-O2))

$(LANGUAGES)/go-%: tests/programs/languages/values.go
	@mkdir -p $(@D)
	@go build $(if $(filter O0,$*),-gcflags='-N -l') -o $@ $<

$(LANGUAGES)/rust-O%: tests/programs/languages/values.rs
	@mkdir -p $(@D)
	@rustc --edition 2021 -C opt-level=$* -g -o $@ $<

$(LANGUAGES)/cxx-%: tests/programs/languages/values.cc
	@mkdir -p $(@D)
	@$(languages_$(word 1,$(subst -, ,$*))) -$(word 2,$(subst -, ,$*)) -g -std=c++20 -o $@ $<
