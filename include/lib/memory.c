#include <stdio.h>

#include "stctrace/memory.h"

_Thread_local jmp_buf *memory_rescue;

_Noreturn void out_of_memory(void)
{
    if (memory_rescue)
        longjmp(*memory_rescue, 1);
    fputs("stctrace: out of memory; " MEMORY_ADVICE "\n", stderr);
    _Exit(1);
}
