# One program under many compilers and flags. A name is the command line, with + for a space.
MATRIX := $(foreach cc,gcc clang,$(addprefix $(cc)+,-O0 -O1 -O2 -O3 -Os -O0+-gdwarf-4 -O2+-gdwarf-4 \
		-O2+-fno-omit-frame-pointer+-fstack-protector-all -O2+-no-pie+-fcf-protection -O2+-gsplit-dwarf)) \
	gcc+-Og gcc+-O2+-flto clang+-O2+-flto+lld g+++-O2 clang+++-O2 g+++-O0 \
	gcc+-m32+-O0 gcc+-m32+-O2 clang+-m32+-O2
MATRIX_SOURCES := tests/programs/matrix
fixtures: $(MATRIX:%=$(FIXTURES)/matrix/%/app) $(FIXTURES)/matrix/definitions

matrix_command = $(subst lld,-fuse-ld=lld,$(subst +l, l,$(subst +-, -,$*)))
$(FIXTURES)/matrix/%/app: $(MATRIX_SOURCES)/kinds.c $(MATRIX_SOURCES)/use.c
	@mkdir -p $(@D)
	@cd $(@D) && $(matrix_command) -g -w -Wno-narrowing -x $(if $(findstring ++,$*),c++,c) -c $(abspath $<) && \
		gcc $(findstring -m32,$*) -O2 -c $(abspath $(lastword $^)) && $(matrix_command) -g -w -o app kinds.o use.o

$(FIXTURES)/matrix/definitions: $(MATRIX_SOURCES)/kinds.c
	@mkdir -p $(@D)
	@awk 'sub(/.*\/\* probe: /, "") { sub(/ \*\//, ""); sub(/@/, "kinds.c:" NR); print }' $< >$@
