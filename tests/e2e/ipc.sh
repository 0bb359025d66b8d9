test_the_calls_behind_i386_ipc_are_named() {
    cat >ipc.c <<'END'
#include <stdio.h>
#include <sys/msg.h>
#include <sys/shm.h>

int main(void)
{
    long text[2];
    int id = shmget(0, 4096, 0600);
    printf("= %p\n", shmat(id, 0, 0));
    shmctl(id, IPC_RMID, 0);
    msgrcv(-1, text, 4, 7, IPC_NOWAIT);
}
END
    { cc -m32 -o ipc ipc.c && ./ipc; } || skip "cannot run 32-bit programs"
    stctrace -e trace=%ipc ./ipc >address 2>err
    assert_has err 'shmget(IPC_PRIVATE, 4096, 0600)' "$(cat address)"$'\n' ', 4, 7, IPC_NOWAIT)'
}
