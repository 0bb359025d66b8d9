/*
 * Which files a thread's bytes to and from storage belong to. The kernel counts them by thread, in
 * the call that starts the transfer. So those of each period go to the files that the thread wrote
 * in it, and to those of which a read was too slow to have only copied from memory.
 */
#pragma once

#include "analysis/model/model.h"

/* A slow disk would fetch this much in the time of a wait that is put down to it. */
enum { LEAST_BYTES_PER_MS = 4096 };

struct storage_claim {
    const struct file *file;
    uint64_t *estimates; /* The file's pair of totals. */
    uint64_t read;       /* All that was read, in whole pages. */
    uint64_t likely[2];  /* What may have gone to or from storage. */
};

/* Of one thread, since its last EVENT_USAGE. All zeros is empty. */
struct storage_claims {
    ARRAY(struct storage_claim) claims;
    uint64_t unclaimed[2]; /* The call that caused them may not have ended yet. */
};

void storage_claim(struct storage_claims *claims, const struct access *access, uint64_t duration,
                   uint64_t estimates[2]);

/* Shares out the period's bytes, and begins the next. */
void storage_settle(struct storage_claims *claims, const uint64_t bytes[2]);
