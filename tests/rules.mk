TEST_SOURCES := $(sort $(wildcard tests/support/*.c tests/unit/*.c tests/unit/*/*.c))
SHELL_SUITES := $(sort $(wildcard tests/e2e/*.sh))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/tests/shell_tests.o
TEST_RUNNER := $(BUILD)/tests/run

# The programs under trace are never sanitized: LeakSanitizer needs ptrace for itself.
TRACEE_FOLDER ?= $(BUILD)/tests/tracees
TRACEES := $(patsubst tests/tracees/%.c,$(TRACEE_FOLDER)/%,$(wildcard tests/tracees/*.c))
TRACEE_FLAGS := -std=gnu17 -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -I. -Iinclude

C_FILES = $(sort $(shell find include tracer analysis tests docs -name '*.[ch]'))
SHELL_FILES = run.sh .ci/run $(shell find .packaging tracer analysis tests docs -name '*.sh' -o -name '*.bash')
TIDY_FILES ?= $(filter-out %.bpf.c,$(filter %.c,$(C_FILES)))

.PHONY: test test-programs test-libraries sanitize
.PHONY: lint strict strict-clang format check-format tidy shellcheck layering portable

$(TEST_OBJECTS): WARNINGS := -Wall -Wextra
$(TEST_OBJECTS): | test-libraries

test-libraries:
	@$(PACKAGES) check test

# The folder is a prerequisite so that a suite's removal is noticed.
$(BUILD)/tests/shell_tests.c: tests/support/list_tests.awk tests/e2e $(SHELL_SUITES)
	@mkdir -p $(@D)
	@awk -f $< $(SHELL_SUITES) >$@

$(BUILD)/tests/shell_tests.o: $(BUILD)/tests/shell_tests.c
	@echo "  CC $<"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(TEST_RUNNER): $(TEST_OBJECTS) $(LIBRARY)
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(shell $(PKG_CONFIG) --libs criterion) $(LDLIBS)

# The calls of a dynamic loader would show in the golden listings.
$(TRACEE_FOLDER)/turns: TRACEE_FLAGS += -static

$(TRACEE_FOLDER)/%: tests/tracees/%.c $(wildcard tests/tracees/*.h)
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(TRACEE_FLAGS) -o $@ $<

test-programs: all example $(TEST_RUNNER) $(TRACEES)

test: test-programs
	@env -u MAKEFLAGS -u MAKELEVEL CCACHE_DISABLE=1 STCTRACE="$(abspath $(PROGRAM))" \
	    STCTRACE_BUILD="$(BUILD)" \
	    TRACEES="$(abspath $(TRACEE_FOLDER))" SOURCE="$(CURDIR)" \
	    $(TEST_RUNNER) $(if $(FILTER),--filter '$(FILTER)') </dev/null

sanitize:
	$(MAKE) BUILD=$(BUILD)/sanitize TRACEE_FOLDER=$(TRACEE_FOLDER) CFLAGS='-O1 -g' \
	    SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all' test

lint: strict strict-clang check-format tidy shellcheck layering portable

strict:
	$(MAKE) BUILD=$(BUILD)/strict WERROR=-Werror all example

strict-clang:
	$(MAKE) BUILD=$(BUILD)/strict-clang CC=clang CFLAGS=-O0 WERROR=-Werror all example

format:
	@clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run --Werror $(C_FILES)

# One run a file: clang-tidy 14 carries the state of its va_list check from one to the next.
tidy: $(LIBRARY)
	@printf '%s\n' $(TIDY_FILES) | xargs -P "$$(nproc)" -I{} \
	    clang-tidy --quiet {} -- $(PROJECT_FLAGS) -fno-caret-diagnostics

shellcheck:
	@shellcheck -x $(SHELL_FILES)

layering: $(PROGRAM)
	@tests/layering.sh $(BUILD)

# Nothing outside tracer/arch may need x86. libunwind's header is the one for this machine.
portable: $(BUILD)/report_template.html
	@printf '%s\n' $(filter-out tracer/arch/% %/native_unwinder.c,$(SOURCES)) | xargs -P "$$(nproc)" -n 20 \
	    clang --target=aarch64-linux-gnu -fsyntax-only -nostdlibinc \
	    -isystem /usr/aarch64-linux-gnu/include -idirafter /usr/include $(PROJECT_FLAGS)

-include $(TEST_OBJECTS:.o=.d)
