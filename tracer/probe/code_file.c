#include "tracer/probe/code_file.h"

#include <gelf.h>

#include "tracer/arch/displaced.h"

static bool loads_code(const char *name)
{
    static const char *const starts[] = {"dlopen", "dlmopen", "exec",    "fexecve", "posix_spawn",
                                         "system", "popen",   "wordexp", "syscall"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void describe(struct code_file *file)
{
    const struct binary *binary = file->module->binary;
    GElf_Ehdr header;
    if (!binary || !gelf_getehdr(binary_elf(binary), &header))
        return;
    file->abi = abi_of_elf(header.e_machine);
    file->entry = header.e_entry;
    file->stripped = binary_is_stripped(binary);
    struct symbols imports = binary_imports(binary);
    for (size_t i = 0; i < imports.count; i++)
        file->may_load_code |= loads_code(imports.items[i].name);
}

static void free_file(struct code_file *file)
{
    MAP_FOR_EACH (entry, &file->targets) {
        free(((struct targets *)entry->value)->items);
        free(entry->value);
    }
    map_free(&file->targets);
    free(file->jumps.items);
    free(file->catches.items);
    free(file);
}

static void find_exits(struct code_file *file)
{
    static const char *const jumps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
    for (size_t i = 0; i < symbols_of(file).count; i++) {
        const struct symbol *symbol = &symbols_of(file).items[i];
        if (symbol->kind != SYMBOL_FUNCTION)
            continue;
        if (symbol_is_named(symbol, "__cxa_begin_catch"))
            ARRAY_PUSH(file->catches, (struct target){.address = symbol->address});
        for (size_t j = 0; j < COUNT_OF(jumps); j++)
            if (symbol_is_named(symbol, jumps[j]))
                ARRAY_PUSH(file->jumps, (struct target){.address = symbol->address});
    }
}

struct code_file *code_file_acquire(struct code_files *files, pid_t tid,
                                    const struct proc_mapping *mapping)
{
    struct module *module = modules_acquire(files->modules, tid, mapping);
    struct code_file *file = map_get(&files->by_module, (uintptr_t)module);
    if (!file) {
        file = allocate(1, sizeof *file);
        *file = (struct code_file){.module = module, .path = module->name};
        describe(file);
        find_exits(file);
        map_put(&files->by_module, (uintptr_t)module, file);
    }
    return file;
}

void code_files_free(struct code_files *files)
{
    MAP_FOR_EACH (entry, &files->by_module)
        free_file(entry->value);
    map_free(&files->by_module);
}

bool code_file_place(const struct code_file *file, const struct proc_mapping *mapping,
                     struct placed_code *placed)
{
    GElf_Phdr segment;
    for (int i = 0;
         file->module->binary && gelf_getphdr(binary_elf(file->module->binary), i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
            segment.p_offset >= mapping->offset + (mapping->end - mapping->start) ||
            segment.p_offset + segment.p_filesz <= mapping->offset)
            continue;
        uint64_t start = mapping->start - mapping->offset + segment.p_offset;
        uint64_t end = start + segment.p_memsz;
        *placed = (struct placed_code){start - segment.p_vaddr,
                                       start > mapping->start ? start : mapping->start,
                                       end < mapping->end ? end : mapping->end};
        return true;
    }
    return false;
}
