/* The ids of tasks, groups and sessions, as --decode-pids shows them. */
#include "tracer/abi/formats/formats.h"

static void put_details(struct decoder *decoder, int id, bool has_name)
{
    if (id <= 0 || !decoder->style->ids)
        return;
    if (decoder->capturing == decoder->now && decoder->memory->name_process)
        decoder->memory->name_process(decoder->memory->context, decoder->builder, id);
    const struct attachment *found =
        event_attachment_at(decoder->event, ATTACH_PROCESS, SLOT_SUBJECT, (uint32_t)id);
    if (!found || found->size < sizeof(struct named_process))
        return;
    const struct named_process *process = found->data;
    if (has_name && process->name[0] && (decoder->style->ids & DECODE_COMMAND))
        print_value(decoder->out,
                    &(struct value){VALUE_PROCESS, .text = process->name,
                                    .size = strnlen(process->name, sizeof process->name),
                                    .hex = decoder->style->hex});
    if (process->tracers_id != id && (decoder->style->ids & DECODE_NAMESPACE))
        print_format(decoder->out, VALUE_COMMENT, "%d in strace's PID NS",
                     (int)process->tracers_id);
}

static void show_pid(struct decoder *decoder, struct datum datum)
{
    int id = (int)signed_in(datum);
    print_signed(decoder->out, id);
    put_details(decoder, id, true);
}

static void show_group(struct decoder *decoder, struct datum datum)
{
    int id = (int)signed_in(datum);
    print_signed(decoder->out, id);
    put_details(decoder, id, false);
}

static void show_pid_or_group(struct decoder *decoder, struct datum datum)
{
    int id = (int)signed_in(datum);
    print_signed(decoder->out, id);
    put_details(decoder, id < -1 ? (int)-(unsigned)id : id, id > 0);
}

/* An injected result need not fit an id. */
static void show_result_id(struct decoder *decoder, struct datum datum)
{
    enum call_id call = decoder->event->call;
    print_unsigned(decoder->out, number_in(datum));
    put_details(decoder, (int)number_in(datum),
                call != CALL_getpgrp && call != CALL_getpgid && call != CALL_getsid &&
                    call != CALL_setsid);
}

const struct format pid_format = {CUSTOM(show_pid, 0), SIZE(4, 4)};
const struct format group_format = {CUSTOM(show_group, 0), SIZE(4, 4)};
const struct format pid_or_group_format = {CUSTOM(show_pid_or_group, 0), SIZE(4, 4)};
const struct format id_result_format = {CUSTOM(show_result_id, 0)};
const struct format boxed_pid_format = {BOXED(AS(pid), 4, 4)};
const struct format boxed_group_format = {BOXED(AS(group), 4, 4)};
