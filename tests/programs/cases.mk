# Each case says how it is built; see tests/cases/README.md.
CASES := $(patsubst tests/cases/%/case,$(FIXTURES)/cases/%/app,$(wildcard tests/cases/*/case))
fixtures: $(CASES)

.SECONDEXPANSION:
$(CASES): $(FIXTURES)/cases/%/app: $$(wildcard tests/cases/%/*)
	@rm -rf $(@D) && mkdir -p $(@D) && cp $^ $(@D)
	@cd $(@D) && MAKEFLAGS= bash -ec 'source ./case && eval "$$build"'
