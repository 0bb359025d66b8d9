#include "tests/support/shell.h"

TestSuite(ipc, .init = enter_scratch, .fini = leave_scratch);

Test(ipc, the_calls_behind_i386_ipc_are_named)
{
    write_text("ipc.c", "#include <stdio.h>\n#include <sys/msg.h>\n#include <sys/shm.h>\n"
                        "int main(void) { int id = shmget(0, 4096, 0600); long text[2];\n"
                        "printf(\"= %p\\n\", shmat(id, 0, 0)); shmctl(id, IPC_RMID, 0);\n"
                        "msgrcv(-1, text, 4, 7, IPC_NOWAIT); }\n");
    if (shell("cc -m32 -o ipc ipc.c && ./ipc").status)
        cr_skip("cannot run 32-bit programs");
    struct outcome outcome = must_run("\"$STCTRACE\" -e trace=%%ipc ./ipc");
    assert_contains(outcome.err, "shmget(IPC_PRIVATE, 4096, 0600)");
    assert_contains(outcome.err, outcome.out);
    assert_contains(outcome.err, ", 4, 7, IPC_NOWAIT)");
}
