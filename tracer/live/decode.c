#include "tracer/live/decode.h"

#include "tracer/arch/numbers.h"
#include "tracer/live/memory.h"
#include "tracer/live/registers.h"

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
static enum call_id unpack(struct task *task, enum call_id call, uint64_t *values)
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
    if (memory_read(task, address, words, size) != size)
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
static enum call_id unpack_ipc(struct task *task, uint64_t *values)
{
    const struct ipc_form *form = &ipc_forms[values[0] < COUNT_OF(ipc_forms) ? values[0] : 0];
    uint32_t words[2] = {0};
    size_t size = form->words_in_memory * sizeof words[0];
    if (form->call == CALL_UNKNOWN ||
        (size && memory_read(task, values[POINTER], words, size) != size))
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

int64_t decode_result(struct task *task, int64_t result)
{
    const struct event *call = &task->call.event;
    struct registers registers;
    uint32_t address;
    bool in_memory = call->call == CALL_shmat && result == 0 &&
                     syscall_by_number(call->abi, call->number) == CALL_ipc;
    if (in_memory && registers_get(task->tid, &registers) &&
        memory_read(task, (uint32_t)registers_argument(&registers, call->abi, THIRD), &address,
                    sizeof address) == sizeof address)
        return address;
    return result;
}

static void decode_arguments(struct event *event, const uint64_t *values)
{
    const struct syscall *row = syscall_row(event->call);
    bool narrow = abi_is_32_bit(event->abi);
    int count = event->call == CALL_UNKNOWN ? MAX_ARGUMENTS : row->argument_count;
    for (int slot = 0; slot < count; slot++) {
        uint64_t value = *values++;
        switch (event->call == CALL_UNKNOWN ? ARG_ULONG : row->arguments[slot].kind) {
        case ARG_INT:
        case ARG_FD:
        case ARG_DIRFD:
            value = (uint64_t)(int32_t)value;
            break;
        case ARG_UINT:
            value = (uint32_t)value;
            break;
        case ARG_LONG:
            value = narrow ? (uint64_t)(int32_t)value : value;
            break;
        case ARG_INT64:
            /* _llseek alone puts the high half first. */
            if (narrow)
                value =
                    event->call == CALL__llseek ? value << 32 | *values++ : value | *values++ << 32;
            break;
        case ARG_SPLIT_INT64:
            value |= narrow ? *values << 32 : 0;
            values++;
            break;
        case ARG_PAGES:
            value *= 4096;
            break;
        default:
            break;
        }
        event->args[slot] = value;
    }
    event->flags |= KNOWN_ARGUMENT(count) - 1;
}

struct event *decode_call(struct task *task, const struct raw_call *raw)
{
    struct event *event = builder_begin(&task->call, EVENT_CALL);
    event->flags = KNOWN_IP | KNOWN_NUMBER;
    event->tid = task->tid;
    event->pid = task->process->pid;
    event->abi = raw->abi;
    event->number = (uint32_t)raw->number;
    event->ip = raw->ip;
    event->call = syscall_by_number(raw->abi, raw->number);

    uint64_t values[2 * MAX_ARGUMENTS] = {0}; /* Room for every argument to take two. */
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        values[i] = abi_is_32_bit(raw->abi) ? (uint32_t)raw->registers[i] : raw->registers[i];
    if (raw->abi == ABI_I386 &&
        (event->call == CALL_mmap || event->call == CALL_select || event->call == CALL_socketcall))
        event->call = unpack(task, event->call, values);
    if (event->call == CALL_ipc)
        event->call = unpack_ipc(task, values);
    decode_arguments(event, values);
    return event;
}
