#include "tracer/abi/disassembly.h"

#include <dlfcn.h>

const struct capstone *capstone(void)
{
    static struct capstone functions;
    if (functions.cs_open)
        return &functions;
    char name[32];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return NULL;
#define LOAD(name) functions.cs_##name = dlsym(library, "cs_" #name);
    CAPSTONE_FUNCTIONS(LOAD)
#undef LOAD
    return &functions;
}
