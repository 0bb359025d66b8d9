/* Reported calls, shown to the capture code as if the task had stopped. */
#include "tracer/arch/registers.h"
#include "tracer/capture/capture.h"
#include "tracer/capture/decode.h"
#include "tracer/capture/emit.h"
#include "tracer/ebpf/state.h"

struct reported_memory {
    struct report report;
    enum part_kind kind;
};

/* Copies can overlap, since the size of a structure is a guess. The one that reaches furthest wins.
 */
static size_t read_reported(void *context, uint64_t address, void *out, size_t size)
{
    const struct reported_memory *memory = context;
    size_t best = 0;
    PART_FOR_EACH (part, memory->report) {
        uint64_t offset = address - part->address;
        if (part->kind != memory->kind || offset >= part->size ||
            MIN(size, part->size - offset) <= best)
            continue;
        best = MIN(size, part->size - offset);
        memcpy(out, (const char *)(part + 1) + offset, best);
    }
    return best;
}

void capture_reported_entry(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    struct reported_memory memory = {report, PART_MEMORY_IN};
    capture_entry(ebpf->capture, task,
                  &(struct memory_reader){.read = read_reported, .context = &memory});
}

/* A file that the kernel did not describe is left unknown: by now /proc may show another. */
void capture_reported_exit(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    struct reported_memory memory = {report, PART_MEMORY_OUT};
    struct file_identity identities[2] = {0};
    struct found_file files[2] = {{.identity = &identities[0]}, {.identity = &identities[1]}};
    const struct report_part *first = find_part(report, PART_FILE, 0);
    const struct report_part *second = first ? find_part(report, PART_FILE, 1) : NULL;
    if (second) /* A pair is of pipes or sockets, which need no names. */
        file_of_part(ebpf, second, &identities[1]);
    if (first)
        files[0] = file_of_part(ebpf, first, &identities[0]);
    capture_exit(ebpf->capture, task,
                 &(struct memory_reader){.read = read_reported, .context = &memory}, files);

    const struct event *call = &task->call.event;
    if (first && syscall_row(call->call)->result == RESULT_FD &&
        !event_identity(call, SLOT_RESULT, 0))
        attach_found_file(ebpf->capture, task->tid, files[0],
                          (struct destination){&task->call, SLOT_RESULT, 0});
}

static bool has_parts(struct report report)
{
    return (const char *)first_part(report) < report.end;
}

void take_entry(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct call_report *reported = (const void *)report.head;
    struct raw_call raw = {.abi = native_abis[(report.head->flags & REPORT_COMPAT) != 0].abi,
                           .number = reported->number,
                           .ip = reported->ip,
                           .is_past = true};
    if (raw.number >= RULED_NUMBERS)
        raw.abi = abi_of_call(native_abis[(report.head->flags & REPORT_COMPAT) != 0].audit_arch,
                              raw.number);
    memcpy(raw.registers, reported->registers, sizeof raw.registers);
    emit_abandon_call(ebpf->capture, task, 0);
    struct event *call = decode_call(task, &raw);
    call->flags |= CALL_UNSTOPPED;
    call_count_if_wanted(ebpf->capture, call);
    if (has_parts(report))
        capture_reported_entry(ebpf, task, report);
    emit_open_call(ebpf->capture, task, time_of_report(ebpf, report.head->time));
}

void take_return(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct call_report *reported = (const void *)report.head;
    struct event *call = &task->call.event;
    _Static_assert(sizeof reported->meters == sizeof(struct call_meters), "they are one layout");
    if (!task->call_open || !(report.head->flags & REPORT_WAS_ANNOUNCED)) {
        take_entry(ebpf, task, report);
    } else if (find_part(report, PART_MEMORY_IN, 0)) {
        builder_detach_all(&task->call);
        capture_reported_entry(ebpf, task, report);
    }
    call_set_result(call, abi_widen_result(call->abi, reported->result),
                    time_of_report(ebpf, reported->ended));
    call->flags |= report.head->flags & REPORT_METERED ? CALL_METERED : 0;
    if (has_parts(report))
        capture_reported_exit(ebpf, task, report);
    if (report.head->size == sizeof *reported)
        builder_attach(&task->call, ATTACH_WORDS, SLOT_METERS, &reported->meters,
                       sizeof reported->meters);
    emit_close_call(ebpf->capture, task);
    if (call->call == CALL_io_submit)
        requests_settle_offer(ebpf, task, call->result);
}
