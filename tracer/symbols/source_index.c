/*
 * libdw's own lookup needs .debug_aranges, which clang and others leave out, and walks a whole
 * unit for each address. So units are indexed here, and a unit's functions when it is first hit.
 */
#include "tracer/symbols/source_index.h"

#include <dwarf.h>

#include "stctrace/map.h"

enum { DEEPEST_NESTING = 128 };

struct range {
    uint64_t start, end;
    Dwarf_Die owner;
};

struct range_table {
    ARRAY(struct range) ranges;
};

struct source_index {
    Dwarf *dwarf, *shared;
    struct range_table units;
    struct map functions; /* A range_table for each unit, by its offset. */
};

static void add_ranges(struct range_table *table, Dwarf_Die *owner)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(owner, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end) /* Linkers leave discarded code at 0 or 1. */
            ARRAY_PUSH(table->ranges, (struct range){start, end, *owner});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void sort_ranges(struct range_table *table)
{
    if (table->ranges.count)
        qsort(table->ranges.items, table->ranges.count, sizeof(struct range), compare_ranges);
}

static int locate_address(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct range *range = item;
    return *address < range->start ? -1 : *address >= range->end;
}

static Dwarf_Die *owner_of(const struct range_table *table, uint64_t address)
{
    struct range *found = table->ranges.count
                              ? bsearch(&address, table->ranges.items, table->ranges.count,
                                        sizeof *found, locate_address)
                              : NULL;
    return found ? &found->owner : NULL;
}

struct source_index *source_index_open(const struct binary *binary)
{
    Elf *elf = binary_debug_elf(binary), *shared = binary_shared_debug_elf(binary);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    struct source_index *index = allocate(1, sizeof *index);
    index->dwarf = dwarf;
    if (shared && (index->shared = dwarf_begin_elf(shared, DWARF_C_READ, NULL)))
        dwarf_setalt(dwarf, index->shared);
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_ranges(&index->units, &die);
    sort_ranges(&index->units);
    return index;
}

void source_index_close(struct source_index *index)
{
    if (!index)
        return;
    MAP_FOR_EACH (entry, &index->functions) {
        struct range_table *table = entry->value;
        free(table->ranges.items);
        free(table);
    }
    map_free(&index->functions);
    free(index->units.ranges.items);
    dwarf_end(index->dwarf);
    dwarf_end(index->shared);
    free(index);
}

Dwarf *source_index_dwarf(const struct source_index *index)
{
    return index->dwarf;
}

/* Functions sit at any depth: in namespaces, in classes, and in classes inside other functions. */
static void add_functions(struct range_table *table, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(table, &die);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
            add_functions(table, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const struct range_table *functions_of(struct source_index *index, Dwarf_Die *unit)
{
    struct range_table *table = map_get(&index->functions, dwarf_dieoffset(unit));
    if (table)
        return table;
    table = allocate(1, sizeof *table);
    map_put(&index->functions, dwarf_dieoffset(unit), table);
    Dwarf_Die split = {0}; /* With -gsplit-dwarf the functions are in a file of their own. */
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    add_functions(table, split.cu ? &split : unit, 0);
    sort_ranges(table);
    return table;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

/* In C a linkage name is an assembler alias, which says less than the name does. */
static const char *name_of(Dwarf_Die *function)
{
    const char *linked = text_of(function, DW_AT_linkage_name);
    return linked && strncmp(linked, "_Z", 2) == 0 ? linked : text_of(function, DW_AT_name);
}

/* Moves `scope` to the call that was inlined in it at this address, if there is one. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;
    for (int status = dwarf_child(scope, &die); status == 0;) {
        int tag = dwarf_tag(&die);
        bool holds = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                     dwarf_haspc(&die, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine) {
            *scope = die;
            return true;
        }
        status = holds ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die);
    }
    return false;
}

static void place_at_call(struct source_place *place, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (!number_of(call, DW_AT_call_file, &file) || !number_of(call, DW_AT_call_line, &line) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    place->file = dwarf_filesrc(files, file, NULL, NULL);
    place->line = (int)line;
}

size_t source_index_find(struct source_index *index, uint64_t address, struct source_place *places,
                         size_t room)
{
    Dwarf_Die *unit = owner_of(&index->units, address);
    if (!unit || room == 0)
        return 0;
    const char *folder = text_of(unit, DW_AT_comp_dir);
    struct source_place *place = places;
    *place = (struct source_place){.folder = folder};

    const Dwarf_Die *function = owner_of(functions_of(index, unit), address);
    if (function) {
        Dwarf_Die scope = *function;
        place->function = name_of(&scope);
        dwarf_lowpc(&scope, &place->entry);
        while (enter_inlined_call(&scope, address)) {
            place_at_call(place, unit, &scope);
            if (place + 1 == places + room)
                return room;
            *++place = (struct source_place){.function = name_of(&scope), .folder = folder};
        }
    }
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &place->line) == 0)
        place->file = dwarf_linesrc(line, NULL, NULL);
    return (size_t)(place - places) + 1;
}
