#include "tracer/arch/capstone.h"

#include <stdio.h>

#include "stctrace/memory.h"

const struct capstone *capstone_library(void)
{
    static struct capstone functions;
    static bool loaded;
    if (loaded)
        return &functions;
    char name[32];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    loaded = library_load(name, CAPSTONE_FUNCTIONS(LIBRARY_NAME), &functions);
    return loaded ? &functions : NULL;
}

struct disassembler *disassembler_for(enum abi abi)
{
    static struct disassembler both[2];
    struct disassembler *disassembler = &both[abi == ABI_I386];
    if (disassembler->scratch)
        return disassembler;
    if (capstone_library()->cs_open(CS_ARCH_X86, abi == ABI_I386 ? CS_MODE_32 : CS_MODE_64,
                                    &disassembler->handle) != CS_ERR_OK)
        out_of_memory();
    capstone_library()->cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->scratch = must_exist(capstone_library()->cs_malloc(disassembler->handle));
    return disassembler;
}
