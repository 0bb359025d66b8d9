# The programs for the kernel need clang. Without it, stctrace is built with none, and says so when
# it is asked for --ebpf.

BPF_CLANG ?= clang
BPF_SOURCE := tracer/ebpf/kernel/programs.bpf.c
BPF_REGISTERS := tracer/arch/$(ARCH)/kernel_registers.h
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu17 -O2 -g -I. -DARCH_REGISTERS='"$(BPF_REGISTERS)"' \
             -idirafter /usr/include/$(ARCH)-linux-gnu $(LIBRARY_CFLAGS) \
             -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
# With a recent clang, libbpf's BPF_CORE_READ trips this.
BPF_FLAGS += -Wno-unknown-warning-option -Wno-default-const-init-var-unsafe

$(BUILD)/ebpf_programs.o: $(wildcard tracer/ebpf/kernel/*) $(BPF_REGISTERS) \
                          $(shell command -v $(BPF_CLANG)) | libraries
	@mkdir -p $(@D)
ifeq ($(shell command -v $(BPF_CLANG)),)
	@echo "  There is no $(BPF_CLANG), so --ebpf is left out."
	@: >$@
else
	@echo "  CC $(BPF_SOURCE)"
	@$(BPF_CLANG) $(BPF_FLAGS) $(WERROR) -fdebug-prefix-map=$(CURDIR)=. -c -o $@ $(BPF_SOURCE)
endif

# It is empty from a build before clang was installed.
ifneq ($(shell command -v $(BPF_CLANG) >/dev/null && find $(BUILD)/ebpf_programs.o -empty 2>/dev/null),)
.PHONY: $(BUILD)/ebpf_programs.o
endif

$(BUILD)/tracer/ebpf/image.o: $(BUILD)/ebpf_programs.o
$(BUILD)/tracer/ebpf/image.o: COMPILE += -Wa,-I$(BUILD)
