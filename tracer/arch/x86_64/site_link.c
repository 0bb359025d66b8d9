/* A trampoline is the moved instructions, ending at MOVED_ROOM, and then the common code. */
#include <assert.h>
#include <string.h>

#include "tracer/arch/site.h"
#include "tracer/arch/stub.h"

enum { NEAR_JUMP = 0xe9, SHORT_JUMP = 0xeb, BREAKPOINT = 0xcc, CALL_SIZE = 2 };

static bool put_distance(uint8_t *field, uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - from);
    int32_t narrow = (int32_t)distance;
    memcpy(field, &narrow, sizeof narrow);
    return narrow == distance;
}

static size_t first_moved_offset(const struct site *site)
{
    size_t offset = MOVED_ROOM;
    for (size_t i = 0; i < site->moved_count; i++)
        offset -= site->moved[i].size;
    return offset;
}

bool site_link(struct site *site, uint64_t trampoline, uint8_t code[TRAMPOLINE_SIZE])
{
    assert(MOVED_ROOM + trampoline_offset(trampoline_end) <= TRAMPOLINE_SIZE);
    site->trampoline = trampoline;
    memset(code, BREAKPOINT, TRAMPOLINE_SIZE);

    bool in_reach = true;
    size_t offset = first_moved_offset(site);
    for (size_t i = 0; i < site->moved_count; i++) {
        const struct moved_instruction *moved = &site->moved[i];
        memcpy(code + offset, moved->bytes, moved->size);
        if (moved->target)
            in_reach &= put_distance(code + offset + moved->displacement_at,
                                     trampoline + offset + moved->size, moved->target);
        offset += moved->size;
    }

    uint64_t own_call = trampoline + MOVED_ROOM + trampoline_offset(trampoline_call);
    uint64_t addresses[] = {site->call + CALL_SIZE, site->pad.size ? own_call : site->call};
    memcpy(code + MOVED_ROOM, trampoline_start, trampoline_offset(trampoline_end));
    memcpy(code + MOVED_ROOM + trampoline_offset(trampoline_addresses), addresses,
           sizeof addresses);

    struct code_change *jump = site->pad.size ? &site->pad : &site->entry;
    jump->patched[0] = NEAR_JUMP;
    in_reach &= put_distance(jump->patched + 1, jump->address + JUMP_SIZE,
                             trampoline + first_moved_offset(site));
    if (site->pad.size) {
        site->entry.patched[0] = SHORT_JUMP;
        site->entry.patched[1] = (uint8_t)(site->pad.address - (site->call + CALL_SIZE));
    }
    return in_reach;
}

uint64_t site_original_address(const struct site *site, uint64_t address)
{
    size_t offset = first_moved_offset(site);
    for (size_t i = 0; i < site->moved_count; offset += site->moved[i++].size)
        if (address == site->trampoline + offset)
            return site->moved[i].address;
    bool returned =
        address >= site->trampoline + MOVED_ROOM + trampoline_offset(trampoline_returned);
    return returned ? site->call + CALL_SIZE : site->call;
}
