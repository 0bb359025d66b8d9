#include <stdio.h>

#include "stctrace/memory.h"

_Noreturn void out_of_memory(void)
{
    fputs("stctrace: out of memory; trace with --record FILE alone, which needs little, and replay "
          "that where there is more\n",
          stderr);
    _Exit(1);
}
