/* A trampoline is the moved instructions, ending at MOVED_ROOM, and then the common code. */
#include <assert.h>
#include <string.h>

#include "tracer/arch/site.h"

enum { NEAR_JUMP = 0xe9, SHORT_JUMP = 0xeb, BREAKPOINT = 0xcc, CALL_SIZE = 2 };

extern const uint8_t trampoline_start[], trampoline_claimed[], trampoline_has_slot[],
    trampoline_call[], trampoline_returned[], trampoline_addresses[], trampoline_end[];

static uint64_t offset_of(const uint8_t *label)
{
    return MOVED_ROOM + ((uintptr_t)label - (uintptr_t)trampoline_start);
}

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

bool site_link(const struct placed_site *placed, uint8_t code[TRAMPOLINE_SIZE],
               struct code_change *entry, struct code_change *pad)
{
    const struct site *site = placed->site;
    uint64_t trampoline = placed->trampoline, call = site->call + placed->bias;
    assert(offset_of(trampoline_end) <= TRAMPOLINE_SIZE);
    memset(code, BREAKPOINT, TRAMPOLINE_SIZE);
    bool in_reach = true;
    size_t offset = first_moved_offset(site);
    for (size_t i = 0; i < site->moved_count; i++) {
        const struct moved_instruction *moved = &site->moved[i];
        memcpy(code + offset, moved->bytes, moved->size);
        if (moved->displacement_at)
            in_reach &=
                put_distance(code + offset + moved->displacement_at,
                             trampoline + offset + moved->size, moved->target + placed->bias);
        offset += moved->size;
    }
    uint64_t addresses[] = {call + CALL_SIZE,
                            site->pad.size ? trampoline + offset_of(trampoline_call) : call};
    memcpy(code + MOVED_ROOM, trampoline_start, offset_of(trampoline_end) - MOVED_ROOM);
    memcpy(code + offset_of(trampoline_addresses), addresses, sizeof addresses);

    *entry = site->entry;
    *pad = site->pad;
    entry->address += placed->bias;
    pad->address += placed->bias;
    struct code_change *jump = pad->size ? pad : entry;
    jump->patched[0] = NEAR_JUMP;
    in_reach &= put_distance(jump->patched + 1, jump->address + JUMP_SIZE,
                             trampoline + first_moved_offset(site));
    if (pad->size) {
        entry->patched[0] = SHORT_JUMP;
        entry->patched[1] = (uint8_t)(pad->address - (call + CALL_SIZE));
    }
    return in_reach;
}

uint64_t site_original_address(const struct placed_site *placed, uint64_t address)
{
    const struct site *site = placed->site;
    size_t offset = first_moved_offset(site);
    for (size_t i = 0; i < site->moved_count; offset += site->moved[i++].size)
        if (address == placed->trampoline + offset)
            return site->moved[i].address + placed->bias;
    bool returned = address >= placed->trampoline + offset_of(trampoline_returned) &&
                    address < placed->trampoline + TRAMPOLINE_SIZE;
    return site->call + placed->bias + (returned ? CALL_SIZE : 0);
}

void site_evict(const struct placed_site *placed, struct registers *registers)
{
    uint64_t address = site_original_address(placed, registers->raw.rip);
    if (address > placed->site->call + placed->bias)
        registers_move_call(registers, address);
    else
        registers->raw.rip = address;
}

uint64_t site_claimed_slot(const struct placed_site *placed, const struct registers *registers)
{
    uint64_t offset = registers->raw.rip - placed->trampoline;
    bool claimed =
        offset == offset_of(trampoline_claimed)
            ? !registers->raw.rcx
            : offset >= offset_of(trampoline_has_slot) && offset < offset_of(trampoline_call);
    return claimed ? registers->raw.r11 : 0;
}
