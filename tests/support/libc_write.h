#pragma once

#include "tests/support/shell.h"

/* From glibc 2.41 on, write() leaves its system call to a function that it shares with others. */
static inline void require_system_call_in_write(void)
{
    struct outcome code =
        must_run("libc=$(ldd \"$TRACEES/probed\" | awk '/libc.so/ {print $3}'); "
                 "read -r at size _ < <(nm -DS \"$libc\" | grep ' write@'); objdump -d "
                 "--start-address=0x$at --stop-address=$((0x$at + 0x$size)) \"$libc\"");
    if (!strstr(code.out, "\tsyscall"))
        cr_skip_test("this libc's write() has no syscall instruction of its own");
}
