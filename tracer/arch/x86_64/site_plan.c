/* Finds the instructions around a call, with no help from symbols or unwind tables. */
#include "stctrace/memory.h"
#include "tracer/arch/site.h"
#include "tracer/arch/x86_64/site_code.h"

enum { PAGE = 4096, WINDOW = CODE_BEFORE + CODE_AFTER, NEAR_CODE = 40 };

struct survey {
    const struct code_window *window;
    size_t call, first, end; /* Instructions are certain from `first` to `end`. */
    struct decoded at[WINDOW];
    bool is_target[WINDOW], is_certain_target[WINDOW + MAX_INSTRUCTION];
};

static uint8_t decode(struct survey *survey, size_t offset)
{
    const struct code_window *window = survey->window;
    survey->at[offset] =
        site_decode(window->bytes + offset, window->size - offset, window->address + offset);
    return survey->at[offset].size;
}

/*
 * One of any fifteen bytes in a row starts an instruction, so decoding from each of the first
 * fifteen includes the truth. Where all the readings that arrive at the call have merged, they are
 * the truth. An instruction that Capstone does not know may have any length.
 */
static size_t find_first_certain(struct survey *survey)
{
    bool reached[WINDOW + MAX_INSTRUCTION + 1] = {0}, arrives[WINDOW + MAX_INSTRUCTION + 1] = {0};
    size_t farthest[WINDOW] = {0};
    memset(reached, true, MAX_INSTRUCTION);
    for (size_t i = 0; i < survey->call; i++) {
        if (reached[i] && decode(survey, i))
            reached[i + survey->at[i].size] = true;
        else if (reached[i])
            memset(reached + i + 1, true, MAX_INSTRUCTION);
    }
    arrives[survey->call] = true;
    for (size_t i = survey->call; i-- > 0;) {
        size_t size = survey->at[i].size;
        for (size_t step = size ? size : 1; reached[i] && step <= (size ? size : MAX_INSTRUCTION);
             step++)
            farthest[i] = arrives[i + step] ? i + step : farthest[i];
        arrives[i] = farthest[i] != 0;
    }
    size_t first = survey->call, covered = MAX_INSTRUCTION - 1;
    for (size_t i = 0; i < survey->call; i++) {
        if (!arrives[i])
            continue;
        if (i < covered || !survey->at[i].size)
            first = survey->call;
        else if (first == survey->call)
            first = i;
        covered = farthest[i] > covered ? farthest[i] : covered;
    }
    return covered > survey->call ? survey->call : first;
}

static void mark_target(struct survey *survey, uint64_t target)
{
    if (target - survey->window->address < WINDOW)
        survey->is_target[target - survey->window->address] = true;
}

static void take_survey(struct survey *survey)
{
    survey->first = find_first_certain(survey);
    survey->end = survey->call;
    while (survey->end < survey->window->size && decode(survey, survey->end))
        survey->end += survey->at[survey->end].size;
    /* Uncertain readings count too: a false target only costs a choice. */
    for (size_t i = 0; i < survey->end; i++) {
        mark_target(survey, survey->at[i].branch_target);
        mark_target(survey, survey->at[i].operand_target);
    }
    for (size_t i = survey->first; i < survey->end; i += survey->at[i].size)
        if (survey->at[i].branch_target - survey->window->address < WINDOW)
            survey->is_certain_target[survey->at[i].branch_target - survey->window->address] = true;
}

/* MADV_DONTNEED reverts whole pages, and must not leave half of a patch. */
static bool same_page(uint64_t first, uint64_t last)
{
    return first / PAGE == last / PAGE;
}

static struct code_change change_at(const struct survey *survey, size_t offset, uint8_t size)
{
    struct code_change change = {
        .address = survey->window->address + offset, .size = size, .span = size};
    memcpy(change.original, survey->window->bytes + offset, size);
    return change;
}

static struct moved_instruction move(const struct survey *survey, size_t offset)
{
    const struct decoded *instruction = &survey->at[offset];
    const uint8_t *bytes = survey->window->bytes + offset;
    struct moved_instruction moved = {
        .address = survey->window->address + offset,
        .target = instruction->operand_target,
        .size = instruction->size,
        .displacement_at = instruction->displacement_at,
    };
    memcpy(moved.bytes, bytes, instruction->size);
    if (instruction->kind == BRANCH) {
        uint8_t condition = bytes[bytes[0] == 0x0f] & 0x0f;
        moved = (struct moved_instruction){
            moved.address, instruction->branch_target, {0x0f, 0x80 | condition}, 6, 2};
    }
    return moved;
}

static bool has_target_inside(const struct survey *survey, size_t offset)
{
    for (size_t i = offset + 1; i < offset + survey->at[offset].size; i++)
        if (survey->is_certain_target[i])
            return true;
    return false;
}

/* mov $NUMBER, %eax */
static bool loads_number(const uint8_t *code)
{
    return code[0] == 0xb8 && code[2] <= 1 && !code[3] && !code[4];
}

/* Fill or a string just before a function can make one instruction with the function's first. */
static bool may_begin_as_data(const struct survey *survey, size_t offset)
{
    const uint8_t *bytes = survey->window->bytes;
    for (size_t i = offset + 1; i < offset + survey->at[offset].size && i + 5 <= survey->call; i++)
        if (loads_number(bytes + i))
            return true;
    return bytes[offset] == 0;
}

/* `bypassed` is set if a branch joins the way to the call after the chosen instruction. */
static bool plan_by_moving(const struct survey *survey, struct site *site, bool *bypassed)
{
    size_t starts[WINDOW], count = 0, room = 0;
    for (size_t i = survey->first; i < survey->call; i += survey->at[i].size)
        starts[count++] = i;
    *bypassed = survey->is_target[survey->call];
    for (size_t back = 1; back <= count && back <= MAX_MOVED; back++) {
        size_t offset = starts[count - back];
        const struct decoded *instruction = &survey->at[offset];
        uint64_t address = survey->window->address + offset;
        room += move(survey, offset).size;
        if ((instruction->kind != MOVABLE && instruction->kind != BRANCH) || room > MOVED_ROOM ||
            has_target_inside(survey, offset) || may_begin_as_data(survey, offset))
            return false;
        if (instruction->size >= JUMP_SIZE && same_page(address, address + JUMP_SIZE - 1)) {
            site->entry = change_at(survey, offset, JUMP_SIZE);
            site->entry.span = (uint8_t)(survey->call + 2 - offset);
            for (size_t i = count - back; i < count; i++)
                site->moved[site->moved_count++] = move(survey, starts[i]);
            return true;
        }
        *bypassed |= survey->is_target[offset];
    }
    return false;
}

/*
 * Room for the jump at the end of this instruction, or after it; 0 if there is none. A long nop
 * is still one whatever its last five bytes are, so it may even be live. Other nops may be the
 * start of a function that is called from out of sight.
 */
static size_t find_pad(const struct survey *survey, size_t offset)
{
    const struct decoded *instruction = &survey->at[offset];
    size_t end = offset + instruction->size,
           pad = instruction->kind == LONG_NOP ? end - JUMP_SIZE : end;
    if (instruction->kind != LONG_NOP && instruction->kind != DEAD_END)
        return 0;
    for (size_t i = pad; i < pad + JUMP_SIZE; i++)
        if (i >= survey->end || survey->is_target[i] ||
            (instruction->kind == DEAD_END && survey->at[i].kind != TRAP))
            return 0;
    for (size_t i = 0; i < survey->window->taken_pad_count; i++)
        if (survey->window->taken_pads[i] == survey->window->address + pad)
            return 0;
    return pad;
}

static bool plan_by_padding(const struct survey *survey, struct site *site)
{
    for (size_t i = survey->first; i < survey->end; i += survey->at[i].size) {
        size_t pad = find_pad(survey, i);
        ptrdiff_t distance = (ptrdiff_t)pad - (ptrdiff_t)(survey->call + 2);
        uint64_t address = survey->window->address + pad;
        if (pad && distance == (int8_t)distance && same_page(site->call, site->call + 1) &&
            same_page(site->call, address) && same_page(site->call, address + JUMP_SIZE - 1)) {
            site->entry = change_at(survey, survey->call, 2);
            site->pad = change_at(survey, pad, JUMP_SIZE);
            site->moved_count = 0;
            return true;
        }
    }
    return false;
}

static bool plan_in(const struct code_window *window, uint64_t call, bool may_pad,
                    struct site *site)
{
    struct survey *survey = allocate(1, sizeof *survey);
    survey->window = window;
    survey->call = call - window->address;
    take_survey(survey);
    *site = (struct site){.call = call};
    bool bypassed = false, planned = false;
    if (survey->at[survey->call].kind == SYSCALL && survey->at[survey->call].size == 2) {
        planned = plan_by_moving(survey, site, &bypassed);
        if (may_pad && (!planned || bypassed))
            planned |= plan_by_padding(survey, site);
    }
    if (planned)
        memcpy(site->code, window->bytes + (site->entry.address - window->address),
               site->entry.span);
    free(survey);
    return planned;
}

/* Whether any bytes could be a branch to past the site's first byte, be they code or not. */
static bool may_branch_into(const struct code_window *window, const struct site *site)
{
    for (size_t i = 0; i + 1 < window->size; i++) {
        const uint8_t *at = window->bytes + i;
        int32_t distance = at[1] < 0x80 ? at[1] : at[1] - 0x100;
        size_t size = 2;
        if ((*at & 0xfe) == 0xe8 || (i && at[-1] == 0x0f && (*at & 0xf0) == 0x80)) {
            if (i + (size = 5) > window->size)
                continue;
            memcpy(&distance, at + 1, sizeof distance);
        } else if ((*at & 0xf0) != 0x70 && (*at & 0xfc) != 0xe0 && *at != 0xeb) {
            continue;
        }
        uint64_t target = window->address + i + size + (uint64_t)distance;
        if (target > site->entry.address && target <= site->call)
            return true;
    }
    return false;
}

/* Decoding is what takes the time, and the last few instructions settle most sites. */
bool site_plan(const struct code_window *window, uint64_t call, struct site *site)
{
    size_t offset = call - window->address;
    if (window->size > WINDOW || offset >= window->size)
        return false;
    if (offset >= NEAR_CODE && offset + sizeof call_instruction <= window->size) {
        struct code_window near = {.address = call - NEAR_CODE,
                                   .bytes = window->bytes + offset - NEAR_CODE,
                                   .size = NEAR_CODE + sizeof call_instruction};
        if (plan_in(&near, call, false, site) && !may_branch_into(window, site))
            return true;
    }
    return plan_in(window, call, true, site);
}

static bool has_bytes(const uint8_t *code, const char *bytes, size_t size)
{
    return memcmp(code, bytes, size) == 0;
}

enum { SEARCH_MARGIN = 16 };

/* The number that seems to be loaded shortly before the call, or -1. */
static int64_t guess_number(const uint8_t *call)
{
    for (const uint8_t *at = call - 2; at >= call - SEARCH_MARGIN; at--) {
        if (at <= call - 5 && loads_number(at))
            return at[1] | at[2] << 8;
        if (has_bytes(at, "\x31\xc0", 2)) /* xor %eax, %eax */
            return 0;
    }
    return -1;
}

/* Text can hold data, so two bytes prove nothing. Each of these patterns makes seven or more. */
bool site_search(const uint8_t *code, size_t size, size_t *offset, int64_t *number)
{
    for (size_t at = MAX(*offset, SEARCH_MARGIN); at + SEARCH_MARGIN < size; at++) {
        const uint8_t *call =
            memmem(code + at, size - SEARCH_MARGIN - at, call_instruction, sizeof call_instruction);
        if (!call)
            return false;
        *offset = at = (size_t)(call - code);
        bool tests_for_error = has_bytes(call + 2, "\x48\x3d", 2) && call[4] <= 1 &&
                               has_bytes(call + 5, "\xf0\xff\xff", 3);
        /*
         * In C, a wrapper for any call takes its sixth argument from the stack. Go's ends by moving
         * rcx to rsi and rbx to rdi.
         */
        bool is_general = memmem(call - SEARCH_MARGIN, SEARCH_MARGIN, "\x4c\x8b\x4c\x24", 4) ||
                          has_bytes(call - 6, "\x48\x89\xce\x48\x89\xdf", 6);
        *number = loads_number(call - 5) || !is_general ? guess_number(call) : -1;
        if (loads_number(call - 5) || (tests_for_error && *number >= 0) ||
            (is_general && (tests_for_error || call[2] == 0xc3)))
            return true;
    }
    return false;
}
