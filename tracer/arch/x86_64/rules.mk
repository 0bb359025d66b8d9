# gcc clears an event with a string instruction, which takes longer than a call to memset.
ifeq ($(findstring clang,$(shell $(CC) --version)),)
$(OBJECTS): COMPILE += -mstringop-strategy=libcall
endif

# The stub runs in the tracee with no library, on a small stack and with no vector registers. So it
# takes none of the user's flags, and is linked by itself at the address that it will have there.

STUB := tracer/arch/x86_64/stub
STUB_FLAGS := -std=c17 -O2 -I. -Iinclude -ffreestanding -fno-builtin -mgeneral-regs-only \
              -mno-red-zone -fno-pic -fno-pie -fno-stack-protector -fcf-protection=none \
              -fno-asynchronous-unwind-tables -fno-jump-tables -Wframe-larger-than=256
OBJCOPY ?= objcopy

$(BUILD)/stub.bin: $(wildcard $(STUB)/*) tracer/arch/protocol.h include/stctrace/syscall.h
	@mkdir -p $(@D)
	@echo "  CC $(STUB)"
	@$(CC) $(STUB_FLAGS) $(WARNINGS) $(WERROR) -nostdlib -static -Wl,--build-id=none \
	    -T $(STUB)/stub.ld -o $(@:.bin=.elf) $(STUB)/*.S $(STUB)/*.c
	@$(OBJCOPY) -O binary $(@:.bin=.elf) $@

$(BUILD)/tracer/arch/x86_64/trampoline.o: $(BUILD)/stub.bin
