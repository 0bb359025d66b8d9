#include "tracer/arch/calls.h"

#include "stctrace/memory.h"
#include "tracer/arch/numbers.h"
#include "tracer/proc/page_cache.h"

/* By socketcall's first argument. */
static const enum call_id socket_calls[] = {
    CALL_UNKNOWN,    CALL_socket,      CALL_bind,        CALL_connect,    CALL_listen,
    CALL_accept,     CALL_getsockname, CALL_getpeername, CALL_socketpair, CALL_send,
    CALL_recv,       CALL_sendto,      CALL_recvfrom,    CALL_shutdown,   CALL_setsockopt,
    CALL_getsockopt, CALL_sendmsg,     CALL_recvmsg,     CALL_accept4,    CALL_recvmmsg,
    CALL_sendmmsg,
};

/* Three of i386's calls take the real arguments from memory. Returns the call that they stand for.
 */
static enum call_id unpack(pid_t tid, enum call_id call, uint64_t *values)
{
    enum call_id inner = call;
    uint64_t address = values[0];
    if (call == CALL_socketcall) {
        if (values[0] == 0 || values[0] >= COUNT_OF(socket_calls))
            return call;
        inner = socket_calls[values[0]];
        address = values[1];
    }
    uint32_t words[MAX_ARGUMENTS] = {0};
    size_t size = (size_t)syscall_row(inner)->argument_count * sizeof words[0];
    if (!read_task_memory(tid, address, words, size))
        return call;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        values[i] = words[i];
    return inner;
}

enum ipc_source { FIRST = 1, SECOND_VALUE, THIRD, POINTER, FIFTH, POINTEE, NEXT_POINTEE };

/* By ipc's first argument: the call, and where each of its arguments is. */
static const struct ipc_form {
    enum call_id call;
    uint8_t sources[MAX_ARGUMENTS];
    size_t words_in_memory;
} ipc_forms[] = {
    [1] = {CALL_semop, {FIRST, POINTER, SECOND_VALUE}, 0},
    [2] = {CALL_semget, {FIRST, SECOND_VALUE, THIRD}, 0},
    [3] = {CALL_semctl, {FIRST, SECOND_VALUE, THIRD, POINTEE}, 1},
    [4] = {CALL_semtimedop, {FIRST, POINTER, SECOND_VALUE, FIFTH}, 0},
    [11] = {CALL_msgsnd, {FIRST, POINTER, SECOND_VALUE, THIRD}, 0},
    [12] = {CALL_msgrcv, {FIRST, POINTEE, SECOND_VALUE, NEXT_POINTEE, THIRD}, 2},
    [13] = {CALL_msgget, {FIRST, SECOND_VALUE}, 0},
    [14] = {CALL_msgctl, {FIRST, SECOND_VALUE, POINTER}, 0},
    [21] = {CALL_shmat, {FIRST, POINTER, SECOND_VALUE}, 0},
    [22] = {CALL_shmdt, {POINTER}, 0},
    [23] = {CALL_shmget, {FIRST, SECOND_VALUE, THIRD}, 0},
    [24] = {CALL_shmctl, {FIRST, SECOND_VALUE, POINTER}, 0},
};

/* i386's ipc stands for the System V calls. One with a version in its high bits stays as it is. */
static enum call_id unpack_ipc(pid_t tid, uint64_t *values)
{
    const struct ipc_form *form = &ipc_forms[values[0] < COUNT_OF(ipc_forms) ? values[0] : 0];
    uint32_t words[2] = {0};
    size_t size = form->words_in_memory * sizeof words[0];
    if (form->call == CALL_UNKNOWN ||
        (size && !read_task_memory(tid, values[POINTER], words, size)))
        return CALL_ipc;
    uint64_t given[] = {0,
                        values[FIRST],
                        values[SECOND_VALUE],
                        values[THIRD],
                        values[POINTER],
                        values[FIFTH],
                        words[0],
                        words[1]};
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        values[i] = given[form->sources[i]];
    return form->call;
}

enum call_id call_unpack(pid_t tid, enum abi abi, enum call_id call, uint64_t *values)
{
    if (abi == ABI_I386 && (call == CALL_mmap || call == CALL_select || call == CALL_socketcall))
        return unpack(tid, call, values);
    return call == CALL_ipc ? unpack_ipc(tid, values) : call;
}

/* shmat by way of ipc leaves its result in memory. */
int64_t call_unpack_result(pid_t tid, enum abi abi, uint64_t number, enum call_id call,
                           int64_t result)
{
    struct registers registers;
    uint32_t address;
    if (call == CALL_shmat && result == 0 && syscall_by_number(abi, number) == CALL_ipc &&
        registers_get(tid, &registers) &&
        read_task_memory(tid, (uint32_t)registers_argument(&registers, abi, THIRD), &address,
                         sizeof address))
        return address;
    return result;
}
