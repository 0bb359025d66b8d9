#include "analysis/timeline/ctf_metadata.h"

#include "analysis/timeline/observer.h"
#include "stctrace/version.h"

static const char types[] =
    "/* CTF 1.8 */\n\n"
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n\n"
    "trace {\n"
    "    major = 1;\n"
    "    minor = 8;\n"
    "    byte_order = le;\n"
    "    packet.header := struct { uint32_t magic; uint32_t stream_id; };\n"
    "};\n\n";

static const char stream_class[] =
    "typealias integer { size = 64; align = 8; signed = false; map = clock.main.value; }"
    " := timestamp_t;\n\n"
    "stream {\n"
    "    id = 0;\n"
    "    packet.context := struct {\n"
    "        timestamp_t timestamp_begin; timestamp_t timestamp_end;\n"
    "        uint64_t content_size; uint64_t packet_size;\n"
    "    };\n"
    "    event.header := struct { uint16_t id; timestamp_t timestamp; };\n"
    "    event.context := struct { uint32_t host; int32_t pid; int32_t tid; };\n"
    "};\n\n";

static const char call_fields[] =
    "string file; string target; int64_t fd; int64_t offset; int64_t length; int64_t result; "
    "string error; uint64_t start; int64_t duration;";

static const struct {
    const char *name, *fields;
} classes[CTF_FIRST_CALL] = {
    [CTF_TASK] = {"task_start", "int64_t creator_tid; int64_t parent_pid; string command;"},
    [CTF_EXEC] = {"task_exec", "int64_t former_tid; string executable; string command;"},
    [CTF_EXIT] = {"task_exit", "int64_t wait_status; uint64_t detached;"},
    [CTF_SIGNAL] = {"task_signal", "int64_t number; string name;"},
    [CTF_SAMPLE] = {"sample", NULL},
    [CTF_RESIDENCY] = {"residency", "string file; uint64_t mapped_bytes; uint64_t resident_bytes;"},
    [CTF_PROBE] = {"probe", "string label; string captures;"},
    [CTF_BLOCK] = {"block", "uint64_t number;"},
    [CTF_NOTE] = {"note", "string message;"},
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the stream is in the machine's order");

static void write_class(FILE *stream, int id, const char *name, const char *fields)
{
    fprintf(stream, "event {\n    name = \"%s\";\n    id = %d;\n    stream_id = 0;\n", name, id);
    fputs("    fields := struct { ", stream);
    if (fields)
        fputs(fields, stream);
    for (size_t i = 0; !fields && i < SAMPLE_WORDS; i++)
        fprintf(stream, "%suint64_t %s;", i ? " " : "", sample_fields[i].name);
    fputs(" };\n};\n\n", stream);
}

void ctf_write_metadata(FILE *stream, const struct call_set *calls, bool timed, bool since_epoch)
{
    fputs(types, stream);
    fputs("env {\n    tracer_name = \"stctrace\";\n    tracer_version = \"" STCTRACE_VERSION
          "\";\n};\n\n",
          stream);
    fprintf(stream,
            "clock {\n    name = main;\n    description = \"%s\";\n    freq = 1000000000;\n"
            "    absolute = %s;\n};\n\n",
            timed ? "The times of the trace" : "The trace has no times: calls are laid end to end",
            timed && since_epoch ? "true" : "false");
    fputs(stream_class, stream);
    for (int id = 0; id < CTF_FIRST_CALL; id++)
        write_class(stream, id, classes[id].name, classes[id].fields);
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (call_set_has(calls, call))
            write_class(stream, CTF_FIRST_CALL + (int)call, call_name(call), call_fields);
}
