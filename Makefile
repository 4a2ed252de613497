# Builds ./probe. Objects go to $(O); SANITIZE=1 builds with ASan and UBSan, wholly inside $(O).
# LINK=static links most libraries in, and WERROR=-Werror makes warnings fail the build.

ifdef SANITIZE
O ?= build/sanitize
PROGRAM ?= $(O)/probe
override LINK := shared
SANITIZER_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
O ?= build
PROGRAM ?= probe
LINK ?= shared

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := glib-2.0 libdw libelf libbpf libtraceevent json-c libzstd liblzma libdeflate
# Each asks pkg-config once, on first use, so that `make test` can install the packages first.
PACKAGE_CPPFLAGS = $(eval PACKAGE_CPPFLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_CPPFLAGS)
PACKAGE_LIBS = $(eval PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)))$(PACKAGE_LIBS)
STATIC_PACKAGE_LIBS = $(filter-out -lm,$(shell $(PKG_CONFIG) --static --libs $(PACKAGES)))

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wundef \
	-Wwrite-strings -Wno-missing-field-initializers $(WERROR)
ALL_CPPFLAGS = -std=gnu17 -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 -I. \
	$(PACKAGE_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
ALL_LDFLAGS = -Wl,--as-needed $(SANITIZER_FLAGS) $(LDFLAGS)
# Loading a dozen libraries would take a third of a small lookup's time and memory.
LIBS_static = -Wl,--gc-sections,--push-state,-Bstatic $(STATIC_PACKAGE_LIBS) -Wl,--pop-state -lm
LIBS_shared = $(PACKAGE_LIBS)
ALL_LDLIBS = $(or $(LIBS_$(LINK)),$(error LINK is static or shared)) -lZydis -liberty $(LDLIBS)

CMD_SOURCES := $(wildcard cmd/*.c cmd/*/*.c)
LIB_SOURCES := $(wildcard arch/*.c util/*/*.c util/*/*/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
OBJECTS := $(patsubst %.c,$(O)/%.o,$(CMD_SOURCES) $(LIB_SOURCES) $(UNIT_SOURCES) \
	$(wildcard tests/fuzz/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(O)/%)
LIBRARY := $(O)/libprobe.a
LINK_STAMP := $(O)/linked-$(subst /,-,$(PROGRAM))

.PHONY: all unit-tests fixtures clean
.DELETE_ON_ERROR:

all: $(PROGRAM)

$(PROGRAM): $(CMD_SOURCES:%.c=$(O)/%.o) $(LIBRARY) $(LINK_STAMP).$(LINK)
	@echo '  LINK  $@'
	@$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o %.a,$^) $(ALL_LDLIBS)

# Has the program linked again when $(LINK) changes.
$(LINK_STAMP).$(LINK):
	@mkdir -p $(@D)
	@$(RM) $(LINK_STAMP).*
	@touch $@

$(LIBRARY): $(LIB_SOURCES:%.c=$(O)/%.o)
	@$(RM) $@
	@$(AR) rcsT $@ $^

$(OBJECTS): $(O)/%.o: %.c
	@mkdir -p $(@D)
	@echo '  CC  $<'
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(LIBRARY)
	@$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(ALL_LDLIBS) -lcmocka

# Programs for the tests to probe: each file here adds prerequisites to `fixtures`.
FIXTURES := build/fixtures
fixtures:
-include $(wildcard tests/programs/*.mk)

clean:
	$(RM) -r build probe

include packaging/packaging.mk
-include tests/tests.mk tests/fuzz/fuzz.mk
-include bench/bench.mk
-include $(OBJECTS:.o=.d)
