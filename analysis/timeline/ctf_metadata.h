/* The layout of the CTF stream. The metadata describes it, and ctf.c writes by it. */
#pragma once

#include <stdio.h>

#include "stctrace/syscall.h"

#define CTF_MAGIC UINT32_C(0xc1fc1fc1)

/* Each call is a class of event too, with the id CTF_FIRST_CALL + its call_id. */
enum ctf_event {
    CTF_TASK,
    CTF_EXEC,
    CTF_EXIT,
    CTF_SIGNAL,
    CTF_SAMPLE,
    CTF_RESIDENCY,
    CTF_PROBE,
    CTF_BLOCK,
    CTF_NOTE,
    CTF_FIRST_CALL
};

struct __attribute__((packed)) ctf_packet_header {
    uint32_t magic, stream;
    uint64_t begin, end, content_bits, packet_bits;
};

struct __attribute__((packed)) ctf_event_header {
    uint16_t id;
    uint64_t time;
    uint32_t host;
    int32_t pid, tid;
};

void ctf_write_metadata(FILE *stream, const struct call_set *calls, bool timed, bool since_epoch);
