/*
 * One step up a stack by the rules that libdw reads, for what libunwind cannot do: 32-bit tasks,
 * static programs with no .eh_frame_hdr, and code that only .debug_frame describes.
 */
#pragma once

#include <elfutils/libdw.h>

#include "tracer/arch/frame.h"

/* As native_unwinder_step(). `rules` may be NULL. */
bool cfi_unwinder_step(Dwarf_CFI *rules, uint64_t address, struct page_cache *memory,
                       struct frame_registers *registers);
