# make            build/stctrace
# make test       unit and end-to-end tests (FILTER='suite/*' picks some)
# make sanitize   the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make lint       strict warnings, clang-format, clang-tidy, shellcheck, layering
# make test-vm    some of them on Debian's kernel under qemu; see also other-libcs
# make bench      untraced, strace and stctrace side by side (BENCH=name picks one)
# make soak       very large jobs under a memory cap (SCALE=N divides them by N)
# make install    into PREFIX, under DESTDIR; also uninstall, dist and deb

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PACKAGES := PKG_CONFIG='$(PKG_CONFIG)' .packaging/packages.sh

# A missing library is reported by the `libraries` target, with the package that has it.
LIBRARIES := $(shell $(PACKAGES) libraries build)
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lm

PROJECT_FLAGS := -std=c17 -D_GNU_SOURCE -pthread -Iinclude -I. -I$(BUILD) $(LIBRARY_CFLAGS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZE) -Wl,--as-needed $(LDFLAGS)

ARCH ?= $(shell uname -m)
SOURCES := $(sort $(shell find include tracer analysis -name "*.c" -not -name "*.bpf.c" -not -path "tracer/arch/*") \
                  $(wildcard tracer/arch/$(ARCH)/*.[cS]))
OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES)))
LIBRARY := $(BUILD)/libstctrace.a
PROGRAM := $(BUILD)/stctrace

.DELETE_ON_ERROR:
.PHONY: all example libraries clean

all: $(PROGRAM)

libraries:
	@$(PACKAGES) check build

# From the objects and not the archive, so that a symbol defined twice is an error.
$(PROGRAM): $(OBJECTS)
	@echo "  LD $@"
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

$(LIBRARY): $(filter-out %/cli/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) $(WARNINGS) $(WERROR) -c -o $@ $<

$(BUILD)/%.o: %.S
	@mkdir -p $(@D)
	@echo "  AS $<"
	@$(COMPILE) -c -o $@ $<

example: $(BUILD)/example/store

$(BUILD)/example/store: docs/example/store.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) -std=c17 -D_GNU_SOURCE -pthread -O1 -g $(WARNINGS) $(WERROR) -o $@ $< -lm

clean:
	rm -rf $(BUILD)

# A folder with rules of its own keeps them beside its files.
include .packaging/rules.mk tests/rules.mk tracer/arch/$(ARCH)/rules.mk \
        $(wildcard tracer/*/rules.mk analysis/*/rules.mk tests/*/rules.mk)
-include $(OBJECTS:.o=.d)
