/*
 * Indirect functions, such as glibc's strlen. The symbol is code that picks the real function. If
 * that ran before the probe was set, its answer is in a slot that the dynamic linker filled.
 */
#include <gelf.h>

#include "tracer/probe/state.h"
#include "tracer/tracee/memory.h"

struct question {
    struct tracee *task;
    const struct region *owner;
    uint64_t chooser; /* The file's own address. */
};

static bool names_chooser(const struct question *question, const char *name)
{
    const struct code_file *file = question->owner->file;
    for (size_t i = 0; name && i < symbols_of(file).count; i++)
        if (symbols_of(file).items[i].address == question->chooser &&
            symbol_is_named(&symbols_of(file).items[i], name))
            return true;
    return false;
}

static const char *symbol_name(Elf *elf, size_t table_index, size_t index)
{
    Elf_Scn *table = elf_getscn(elf, table_index);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* The name may have been bound to another file's function, or to another version. */
static bool could_be_choice(const struct question *question, uint64_t function, const char *name)
{
    const struct region *region = region_at(question->task->space->probes, function);
    if (!region || !name)
        return region != NULL;
    if (region->file != question->owner->file)
        return region->file->path[0] == '[';
    for (size_t i = 0; i < symbols_of(region->file).count; i++)
        if (symbols_of(region->file).items[i].address + region->code.bias == function &&
            symbol_is_named(&symbols_of(region->file).items[i], name))
            return false;
    return true;
}

static uint64_t read_slot(const struct question *question, const struct region *user,
                          const GElf_Shdr *section, const GElf_Rela *relocation)
{
    const struct code_file *file = user->file;
    size_t size = abi_is_32_bit(file->abi) ? 4 : 8;
    enum relocation_kind kind = relocation_kind(file->abi, GELF_R_TYPE(relocation->r_info));
    uint64_t initial = 0, present = 0;
    const char *name = NULL;
    binary_read(file->module->binary, relocation->r_offset, &initial, size);
    if (kind == RELOCATION_INDIRECT) {
        uint64_t chooser = section->sh_type == SHT_RELA ? (uint64_t)relocation->r_addend : initial;
        if (file != question->owner->file || chooser != question->chooser)
            return 0;
    } else if (kind == RELOCATION_BY_NAME) {
        name = symbol_name(binary_elf(file->module->binary), section->sh_link,
                           GELF_R_SYM(relocation->r_info));
        if (!names_chooser(question, name))
            return 0;
    } else {
        return 0;
    }
    memory_read(question->task, relocation->r_offset + user->code.bias, &present, size);
    bool filled = present != initial && present != initial + user->code.bias;
    return filled && could_be_choice(question, present, name) ? present : 0;
}

static bool get_relocation(Elf_Data *data, unsigned type, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (type == SHT_RELA)
        return gelf_getrela(data, index, relocation);
    if (type != SHT_REL || !gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static uint64_t search_slots(const struct question *question, const struct region *user)
{
    uint64_t function = 0;
    GElf_Shdr header;
    GElf_Rela relocation;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(binary_elf(user->file->module->binary), section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; !function && get_relocation(data, header.sh_type, i, &relocation); i++)
            function = read_slot(question, user, &header, &relocation);
    }
    return function;
}

uint64_t indirect_choice(struct tracee *task, const struct region *region, uint64_t chooser)
{
    struct probe_space *space = task->space->probes;
    for (size_t i = 0; i < space->choices.count; i++)
        if (space->choices.items[i].chooser == chooser)
            return space->choices.items[i].function;
    /* Had it run since its breakpoint went in, that would have been seen. */
    if (breakpoint_is_in(task->space, chooser))
        return 0;

    struct question question = {task, region, chooser - region->code.bias};
    uint64_t function = search_slots(&question, region);
    for (size_t i = 0; !function && i < space->regions.count; i++)
        if (&space->regions.items[i] != region)
            function = search_slots(&question, &space->regions.items[i]);
    if (function)
        ARRAY_PUSH(space->choices, (struct choice){chooser, function});
    return function;
}
