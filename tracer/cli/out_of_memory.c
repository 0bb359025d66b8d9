#include <stdio.h>

#include "stctrace/memory.h"

_Noreturn void out_of_memory(void)
{
    fputs("stctrace: out of memory; narrow the trace with --include or --exclude, or use a larger "
          "--blocksize\n",
          stderr);
    _Exit(1);
}
