# make test-vm              the tracer's tests on Debian's own kernel, under qemu (FILTER picks
#                           others; KERNEL_PACKAGE names a .deb instead of the current one)
# make other-libcs SYSROOT= compiles against the headers of that old glibc, and of musl

# Those that meet the kernel's refusals, and are short enough to emulate.
VM_FILTER := @(launch|attach|mapped_pages|requests|surroundings)/*
OTHER_LIBCS := glibc musl

.PHONY: test-vm other-libcs $(OTHER_LIBCS:%=headers-of-%)

test-vm: test-programs
	@tests/machines/vm.sh $(BUILD) '$(or $(FILTER),$(VM_FILTER))' $(KERNEL_PACKAGE)

other-libcs: $(OTHER_LIBCS:%=headers-of-%)

$(OTHER_LIBCS:%=headers-of-%): headers-of-%: $(BUILD)/report_template.html
	@tests/machines/headers.sh $* '$(SYSROOT)' $(BUILD)/headers/$*
	@printf '%s\n' $(filter %.c,$(SOURCES)) $(wildcard $(STUB)/*.c) | xargs -P "$$(nproc)" -n 20 \
	    $(CC) -fsyntax-only -nostdinc -isystem $(BUILD)/headers/$* \
	    -isystem "$$($(CC) -print-file-name=include)" $(PROJECT_FLAGS) -Wall -Werror
