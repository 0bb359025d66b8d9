# make            build/stctrace
# make test       unit and end-to-end tests (FILTER='suite/*' picks some)
# make sanitize   the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make lint       strict warnings, clang-format, clang-tidy, shellcheck, layering
# make bench      untraced, strace and stctrace side by side

BUILD ?= build
CFLAGS ?= -O2 -g

LIBRARIES := libseccomp libunwind-ptrace libdw libzstd zlib jansson libxxhash capstone libedit
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES)) -lm

PROJECT_FLAGS := -std=c17 -D_GNU_SOURCE -pthread -Iinclude -I. -I$(BUILD) $(LIBRARY_CFLAGS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZE) -Wl,--as-needed $(LDFLAGS)

SOURCES := $(sort $(wildcard tracer/*/*.[cS] tracer/*/*/*.c analysis/*.c analysis/*/*.c \
                             analysis/*/*/*.c))
OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES)))
LIBRARY := $(BUILD)/libstctrace.a
PROGRAM := $(BUILD)/stctrace

.DELETE_ON_ERROR:
.PHONY: all clean

all: $(PROGRAM)

$(PROGRAM): $(BUILD)/tracer/cli/main.o $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

$(LIBRARY): $(filter-out %/cli/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) $(WARNINGS) $(WERROR) -c -o $@ $<

$(BUILD)/%.o: %.S
	@mkdir -p $(@D)
	@echo "  AS $<"
	@$(COMPILE) -c -o $@ $<

clean:
	rm -rf $(BUILD)

# A folder with rules of its own keeps them beside its files.
include tests/rules.mk $(wildcard tracer/*/rules.mk analysis/*/rules.mk tests/*/rules.mk)
-include $(OBJECTS:.o=.d)
