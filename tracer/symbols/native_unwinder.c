/*
 * libunwind sees a single address space for all tasks. Each binary has a window of its own there,
 * at addresses that no task can have, and is read from our copy of the file. So what libunwind
 * works out for an address holds for every process, wherever the binary is loaded, and no dlclose
 * or exec can make it stale. Only the stack is read from the task.
 *
 * The rules for an address are cached here: libunwind's own cache blocks signals twice a frame.
 */
#include "tracer/symbols/native_unwinder.h"

#include <dwarf.h>
#include <gelf.h>
#include <libunwind.h>

#include "stctrace/map.h"

#define FIRST_WINDOW (UINT64_C(1) << 63)
#define WINDOW_SIZE (UINT64_C(1) << 34)

/* Exported for remote unwinders such as this one, but left out of libunwind's headers. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table,
                               unw_proc_info_t *found, int need_unwind_info, void *argument);

struct native_unwinder {
    unw_addr_space_t space;
    uint64_t next_window;
};

/* The start of .eh_frame_hdr as every linker writes it. Pairs of 32-bit offsets follow. */
struct table_header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

/* How to get from one address to its caller. */
struct rules {
    bool signal_frame;
    void *state; /* libunwind's; NULL if no entry covers the address. */
};

struct unwind_step {
    struct unwind_table *table;
    struct page_cache *memory;
    struct frame_registers registers;
};

static int find_entry(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *found,
                      int need_unwind_info, void *argument)
{
    const struct unwind_table *table = ((struct unwind_step *)argument)->table;
    unw_dyn_info_t info = {
        .start_ip = table->base,
        .end_ip = table->base + WINDOW_SIZE,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = table->base + table->header,
                  .table_data = table->base + table->header + sizeof(struct table_header),
                  .table_len = table->entry_count * 2 * sizeof(int32_t) / sizeof(unw_word_t)}};
    /* On UNW_ENOINFO libunwind would start guessing, without saying so. */
    return search_unwind_table(space, address, &info, found, need_unwind_info, argument) < 0
               ? -UNW_EINVAL
               : 0;
}

static void release_entry(unw_addr_space_t space, unw_proc_info_t *entry, void *argument)
{
    (void)space, (void)entry, (void)argument;
}

static int find_dynamic_entries(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space;
    struct unwind_step *step = argument;
    if (write)
        return -UNW_EINVAL;
    if (address - step->table->base >= WINDOW_SIZE)
        return page_cache_read(step->memory, address, value, sizeof *value) ? 0 : -UNW_EINVAL;
    binary_read(step->table->binary, address - step->table->base, value, sizeof *value);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    if (write || number < 0 || number >= MAX_REGISTERS)
        return -UNW_EBADREG;
    *value = ((struct unwind_step *)argument)->registers.values[number];
    return 0;
}

struct native_unwinder *native_unwinder_create(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_entry,
                                 .put_unwind_info = release_entry,
                                 .get_dyn_info_list_addr = find_dynamic_entries,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    struct native_unwinder *unwinder = allocate(1, sizeof *unwinder);
    unwinder->space = must_exist(unw_create_addr_space(&accessors, 0));
    unwinder->next_window = FIRST_WINDOW;
    unw_set_caching_policy(unwinder->space, UNW_CACHE_NONE);
    return unwinder;
}

void native_unwinder_destroy(struct native_unwinder *unwinder)
{
    if (unwinder)
        unw_destroy_addr_space(unwinder->space);
    free(unwinder);
}

static bool find_table_header(Elf *elf, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            return true;
    return false;
}

struct unwind_table native_unwinder_add(struct native_unwinder *unwinder,
                                        const struct binary *binary)
{
    GElf_Phdr segment;
    struct table_header header;
    if (gelf_getclass(binary_elf(binary)) != ELFCLASS64 || unwinder->next_window < FIRST_WINDOW ||
        !find_table_header(binary_elf(binary), &segment) || segment.p_vaddr >= WINDOW_SIZE / 2)
        return (struct unwind_table){0};
    binary_read(binary, segment.p_vaddr, &header, sizeof header);
    if (header.version != 1 || header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return (struct unwind_table){0};
    struct unwind_table table = {.binary = binary,
                                 .base = unwinder->next_window,
                                 .header = segment.p_vaddr,
                                 .entry_count = header.count};
    unwinder->next_window += WINDOW_SIZE;
    return table;
}

void unwind_table_free(struct unwind_table *table)
{
    MAP_FOR_EACH (entry, &table->rules) {
        free(((struct rules *)entry->value)->state);
        free(entry->value);
    }
    map_free(&table->rules);
}

struct rule_search {
    uint64_t address;
    struct rules *rules;
};

static int keep_if_covering(void *token, void *state, size_t size, unw_word_t start, unw_word_t end)
{
    struct rule_search *search = token;
    if (!search->rules->state && search->address >= start && search->address < end)
        search->rules->state = memcpy(allocate(1, size), state, size);
    return 0;
}

static struct rules *find_rules(unw_addr_space_t space, struct unwind_step *step)
{
    struct rule_search search = {program_counter(&step->registers),
                                 allocate(1, sizeof *search.rules)};
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, space, step) == 0)
        unw_reg_states_iterate(&cursor, keep_if_covering, &search);
    /* Only a whole step tells this. */
    if (search.rules->state && unw_init_remote(&cursor, space, step) == 0) {
        unw_step(&cursor);
        search.rules->signal_frame = unw_is_signal_frame(&cursor) > 0;
    }
    return search.rules;
}

bool native_unwinder_step(struct native_unwinder *unwinder, struct unwind_table *table,
                          uint64_t address, struct page_cache *memory,
                          struct frame_registers *registers)
{
    if (!table->binary || !registers->machine->native || address >= WINDOW_SIZE)
        return false;
    int counter = registers->machine->program_counter;
    struct unwind_step step = {table, memory, *registers};
    step.registers.values[counter] = table->base + address;
    struct rules *rules = map_get(&table->rules, address);
    if (!rules)
        map_put(&table->rules, address, rules = find_rules(unwinder->space, &step));

    unw_cursor_t cursor;
    if (!rules->state || unw_init_remote(&cursor, unwinder->space, &step) != 0 ||
        unw_apply_reg_state(&cursor, rules->state) < 0)
        return false;
    for (int i = 0; i <= counter; i++)
        if (unw_get_reg(&cursor, i, &registers->values[i]) != 0)
            registers->values[i] = 0;
    registers->interrupted = rules->signal_frame;
    return true;
}
