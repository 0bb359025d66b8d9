/* Which format each argument and result has. */
#include "tracer/abi/formats/formats.h"

static const struct format *const arguments[CALL_COUNT][MAX_ARGUMENTS] = {
    [CALL_UNKNOWN] = {AS(hex), AS(hex), AS(hex), AS(hex), AS(hex), AS(hex)},
#define PLAIN NULL
#define NO_ARGUMENTS NULL
#define ARG(name, kind, role, format) format
#define CALL(name, classes, operation, result, ...) {__VA_ARGS__},
#include "stctrace/syscalls.def"
};

static const struct format *const plain[] = {
    [ARG_INT] = AS(signed),
    [ARG_UINT] = AS(unsigned),
    [ARG_LONG] = AS(signed),
    [ARG_ULONG] = AS(unsigned),
    [ARG_INT64] = AS(signed),
    [ARG_SPLIT_INT64] = AS(signed),
    [ARG_PAGES] = AS(hex),
    [ARG_FD] = AS(fd),
    [ARG_DIRFD] = AS(fd),
    [ARG_ADDRESS] = AS(address),
    [ARG_PATH] = AS(path),
    [ARG_STRING] = AS(string),
    [ARG_BUFFER_IN] = AS(buffer_in),
    [ARG_BUFFER_OUT] = AS(buffer_out),
    [ARG_POINTER] = AS(address),
};

static const struct format *const results[CALL_COUNT] = {
    [CALL_UNKNOWN] = AS(hex),
    [CALL_fcntl] = AS(fcntl_result),
    [CALL_fcntl64] = AS(fcntl_result),
    [CALL_prctl] = AS(prctl_result),
    [CALL_arch_prctl] = AS(arch_prctl_result),
    [CALL_sgetmask] = AS(mask_result),
    [CALL_ssetmask] = AS(mask_result),
    [CALL_signal] = AS(handler_result),
    [CALL_poll] = AS(poll_result),
    [CALL_ppoll] = AS(poll_result),
    [CALL_ppoll_time64] = AS(poll_result),
    [CALL_select] = AS(select_result),
    [CALL__newselect] = AS(select_result),
    [CALL_pselect6] = AS(select_result),
    [CALL_pselect6_time64] = AS(select_result),
    [CALL_recvmmsg] = AS(messages_result),
    [CALL_recvmmsg_time64] = AS(messages_result),
    [CALL_clock_adjtime64] = AS(clock_state),
    [CALL_rt_sigtimedwait] = AS(signal_number),
    [CALL_rt_sigtimedwait_time64] = AS(signal_number),
    [CALL_set_thread_area] = AS(thread_area_result),
    [CALL_umask] = AS(octal),
    [CALL_time] = AS(time_result),
    [CALL_adjtimex] = AS(clock_state),
    [CALL_clock_adjtime] = AS(clock_state),
    [CALL_personality] = AS(personality_result),
    [CALL_sched_getscheduler] = AS(scheduler_result),
    [CALL_ioprio_get] = AS(ioprio_result),
    [CALL_membarrier] = AS(membarrier_result),
};

const struct format *argument_format(enum call_id call, int slot)
{
    const struct format *own = arguments[call][slot];
    return own ? own : plain[syscall_row(call)->arguments[slot].kind];
}

const struct format *result_format(enum call_id call)
{
    return syscall_row(call)->result == RESULT_PID ? AS(id_result) : results[call];
}
