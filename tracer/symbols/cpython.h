/* Whether a binary holds a CPython interpreter, which one, and where that keeps its state. */
#pragma once

#include "tracer/symbols/binary.h"

/* All zeros if there is none. Addresses are the binary's own. */
struct cpython {
    bool present;
    uint32_t version; /* As PY_VERSION_HEX; 0 if it is older than 3.9. */
    uint64_t runtime; /* Of _PyRuntime. */
};

enum { CPYTHON_CANDIDATE = 0xc0, CPYTHON_FINAL = 0xf0, CPYTHON_STAGE = 0xf0 };

/* The function that runs bytecode. */
#define CPYTHON_LOOP "_PyEval_EvalFrameDefault"

/* The start of _PyRuntime from 3.13 on. The version follows it. */
#define CPYTHON_COOKIE "xdebugpy"

static inline unsigned cpython_major(uint32_t version)
{
    return version >> 24;
}

static inline unsigned cpython_minor(uint32_t version)
{
    return version >> 16 & 0xff;
}

struct cpython cpython_find(const struct binary *binary);
