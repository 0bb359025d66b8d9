#include "tracer/capture/decode.h"

#include "tracer/arch/numbers.h"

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

struct event *decode_call(struct tracee *task, const struct raw_call *raw)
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
    if (!raw->is_past)
        event->call = call_unpack(task->tid, raw->abi, event->call, values);
    decode_arguments(event, values);
    return event;
}
