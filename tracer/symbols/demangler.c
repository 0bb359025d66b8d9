#include "tracer/symbols/demangler.h"

#include <dlfcn.h>

#include "stctrace/memory.h"

/* Loaded on demand and then kept: linking it would slow the start of every run. */
static void load(struct demangler *demangler)
{
    demangler->looked_for = true;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
    memcpy(&demangler->demangle, &function, sizeof function);
}

char *demangle_name(struct demangler *demangler, const char *name)
{
    if (strncmp(name, "_Z", 2) != 0)
        return copy_string(name);
    if (!demangler->looked_for)
        load(demangler);
    int status;
    char *plain = demangler->demangle ? demangler->demangle(name, NULL, NULL, &status) : NULL;
    return plain ? plain : copy_string(name);
}
