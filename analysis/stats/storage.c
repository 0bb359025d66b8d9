#include "analysis/stats/storage.h"

#include <linux/magic.h>

#include "analysis/stats/timing.h"

enum {
    PAGE = 4096,
    MAX_CLAIMS = 1 << 14,
    RECENT_CLAIMS = 8, /* Those that are searched for the file, before it gets another. */

    /* Starting a transfer takes longer than this, and copying from memory rarely does. */
    SLOW_READ = 8000,
    SLOW_BYTES_PER_NS = 4,

    /* A read that starts readahead is slow in step with the pages that it adds. */
    READAHEAD_PER_NS = 32,
    LONGEST_READAHEAD = 16 << 20,
};

static uint64_t in_pages(uint64_t bytes)
{
    return capped(capped(bytes) + PAGE - 1) / PAGE * PAGE;
}

static struct storage_claim *claim_of(struct storage_claims *all, const struct file *file,
                                      uint64_t estimates[2])
{
    for (size_t i = all->claims.count; i > 0 && all->claims.count - i < RECENT_CLAIMS; i--)
        if (all->claims.items[i - 1].file == file)
            return &all->claims.items[i - 1];
    if (all->claims.count == MAX_CLAIMS)
        return NULL;
    ARRAY_PUSH(all->claims, (struct storage_claim){.file = file, .estimates = estimates});
    return &all->claims.items[all->claims.count - 1];
}

void storage_claim(struct storage_claims *claims, const struct access *access, uint64_t duration,
                   uint64_t estimates[2])
{
    uint64_t filesystem = access->file->identity.filesystem;
    bool in_memory = filesystem == TMPFS_MAGIC || filesystem == RAMFS_MAGIC;
    struct storage_claim *claim =
        access->cloned || (in_memory && access->file->type == FILE_REGULAR)
            ? NULL
            : claim_of(claims, access->file, estimates);
    if (!claim)
        return;
    /* The page that the last access ended in is dirty, or cached, already. */
    uint64_t start = access->step == STEP_SEQUENTIAL && !access->synchronous
                         ? in_pages(access->offset)
                         : access->offset / PAGE * PAGE;
    uint64_t pages = less(in_pages(add_capped(access->offset, access->length)), start);
    if (access->write) {
        claim->likely[1] = add_capped(claim->likely[1], MAX(pages, access->length));
        return;
    }
    claim->read = add_capped(claim->read, MAX(pages, access->length));
    uint64_t excess = less(duration, SLOW_READ + access->length / SLOW_BYTES_PER_NS);
    if (!excess)
        return;
    if (access->step == STEP_SEQUENTIAL || access->step == STEP_FIRST)
        pages += MIN(excess, LONGEST_READAHEAD / READAHEAD_PER_NS) * READAHEAD_PER_NS;
    claim->likely[0] = add_capped(claim->likely[0], capped(MAX(pages, PAGE)));
}

static uint64_t weight_of(const struct storage_claim *claim, int write)
{
    return write ? claim->likely[1] : MIN(claim->likely[0], claim->read);
}

/* Readahead stops at the end of the file. A write dirties whole folios, and their metadata. */
static uint64_t most_of(const struct storage_claim *claim, int write)
{
    uint64_t size = claim->file->size_known ? in_pages(claim->file->size) : INT64_MAX;
    uint64_t beyond = write ? MIN(claim->likely[1], INT64_MAX / 512) * 512 : LONGEST_READAHEAD;
    uint64_t own = write ? claim->likely[1] : claim->read;
    return MAX(own, MIN(size, add_capped(own, beyond)));
}

static uint64_t share_out(struct storage_claims *all, int write, uint64_t bytes)
{
    double weights = 0;
    for (size_t i = 0; i < all->claims.count; i++)
        weights += (double)weight_of(&all->claims.items[i], write);
    uint64_t left = bytes;
    for (size_t i = 0; weights > 0 && i < all->claims.count; i++) {
        const struct storage_claim *claim = &all->claims.items[i];
        uint64_t part = share_of(bytes, (double)weight_of(claim, write) / weights);
        part = MIN(MIN(part, most_of(claim, write)), left);
        claim->estimates[write] = add_capped(claim->estimates[write], part);
        left -= part;
    }
    return left;
}

void storage_settle(struct storage_claims *claims, const uint64_t bytes[2])
{
    for (int write = 0; write < 2; write++) {
        uint64_t fresh = capped(bytes[write]);
        uint64_t left = share_out(claims, write, add_capped(fresh, claims->unclaimed[write]));
        claims->unclaimed[write] = MIN(left, fresh);
    }
    claims->claims.count = 0;
}
