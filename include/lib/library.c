#include "stctrace/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *names, void *table)
{
    void *library = dlopen(file, RTLD_LAZY);
    for (char *member = table; library && *names; names += strlen(names) + 1) {
        void *function = dlsym(library, names);
        if (!function)
            return false;
        memcpy(member, &function, sizeof function);
        member += sizeof function;
    }
    return library != NULL;
}
