#include "tracer/probe/code_file.h"

#include <gelf.h>

#include "tracer/stack/mapped_binary.h"

enum { MOST_FILES_KEPT = 128, SUPERSEDED_VERSION = 0x8000 };

struct symbol_table {
    Elf *elf;
    Elf_Data *symbols, *versions, *definitions;
    size_t names;
};

static Elf_Data *find_section(Elf *elf, unsigned type, size_t *link)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type) {
            *link = header.sh_link;
            return elf_getdata(section, NULL);
        }
    }
    return NULL;
}

static const char *version_name(const struct symbol_table *table, unsigned index)
{
    GElf_Verdef definition;
    GElf_Verdaux first;
    for (int at = 0; at >= 0 && gelf_getverdef(table->definitions, at, &definition);
         at += (int)definition.vd_next) {
        if (definition.vd_ndx == index && !(definition.vd_flags & VER_FLG_BASE) &&
            gelf_getverdaux(table->definitions, at + (int)definition.vd_aux, &first))
            return elf_strptr(table->elf, table->names, first.vda_name);
        if ((int)definition.vd_next <= 0)
            break;
    }
    return NULL;
}

/* The full table spells versions out, as "name@OLD" and "name@@NEW". The other numbers them. */
static void read_version(const struct symbol_table *table, int index, struct symbol *symbol)
{
    const char *rest = symbol->name + symbol->length;
    GElf_Versym number;
    if (*rest) {
        symbol->superseded = rest[1] != '@';
        symbol->version = rest + strspn(rest, "@");
    } else if (table->versions && gelf_getversym(table->versions, index, &number)) {
        symbol->superseded = number & SUPERSEDED_VERSION;
        symbol->version = version_name(table, number & (SUPERSEDED_VERSION - 1));
    }
}

static bool loads_code(const char *name)
{
    static const char *const starts[] = {"dlopen", "dlmopen", "exec",    "fexecve", "posix_spawn",
                                         "system", "popen",   "wordexp", "syscall"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void add_symbol(struct code_file *file, const struct symbol_table *table, int index,
                       const GElf_Sym *raw)
{
    int type = GELF_ST_TYPE(raw->st_info);
    const char *name = elf_strptr(table->elf, table->names, raw->st_name);
    if (!name || !*name)
        return;
    if (raw->st_shndx == SHN_UNDEF)
        file->may_load_code |= loads_code(name);
    if (raw->st_shndx == SHN_UNDEF || raw->st_shndx == SHN_ABS ||
        (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT))
        return;
    struct symbol symbol = {.name = name,
                            .length = strcspn(name, "@"),
                            .kind = type == STT_FUNC     ? SYMBOL_FUNCTION
                                    : type == STT_OBJECT ? SYMBOL_OBJECT
                                                         : SYMBOL_INDIRECT,
                            .local = GELF_ST_BIND(raw->st_info) == STB_LOCAL,
                            .address = raw->st_value,
                            .size = raw->st_size};
    read_version(table, index, &symbol);
    ARRAY_PUSH(file->symbols, symbol);
}

static bool load_table(struct code_file *file, Elf *elf, unsigned type)
{
    struct symbol_table table = {.elf = elf};
    size_t unused;
    table.symbols = find_section(elf, type, &table.names);
    if (type == SHT_DYNSYM) {
        table.versions = find_section(elf, SHT_GNU_versym, &unused);
        table.definitions = find_section(elf, SHT_GNU_verdef, &unused);
    }
    GElf_Sym raw;
    for (int i = 0; table.symbols && gelf_getsym(table.symbols, i, &raw); i++)
        add_symbol(file, &table, i, &raw);
    return table.symbols != NULL;
}

/* Of the names for one address, the plainest comes last, where a search finds it. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    int order = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return order ? order : strcmp(b->name, a->name);
}

static void load(struct code_file *file)
{
    Elf *elf = binary_elf(file->binary);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return;
    file->abi = header.e_machine == EM_386 ? ABI_I386 : ABI_X86_64;
    file->entry = header.e_entry;
    file->stripped = !load_table(file, elf, SHT_SYMTAB) &&
                     !load_table(file, binary_debug_elf(file->binary), SHT_SYMTAB);
    load_table(file, elf, SHT_DYNSYM);
    if (file->symbols.count)
        qsort(file->symbols.items, file->symbols.count, sizeof(struct symbol), compare_symbols);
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
    free(file->symbols.items);
    binary_close(file->binary);
    free(file->path);
    free(file);
}

static void drop_an_unused_file(struct code_files *files)
{
    MAP_FOR_EACH (entry, &files->by_version) {
        if (((struct code_file *)entry->value)->users == 0) {
            free_file(map_remove(&files->by_version, entry->key));
            return;
        }
    }
}

static void find_exits(struct code_file *file)
{
    static const char *const jumps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
    for (size_t i = 0; i < file->symbols.count; i++) {
        const struct symbol *symbol = &file->symbols.items[i];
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
    struct mapped_binary found = mapped_binary_find(tid, mapping);
    struct code_file *file = map_get(&files->by_version, found.version);
    if (!file) {
        if (files->by_version.count >= MOST_FILES_KEPT)
            drop_an_unused_file(files);
        file = allocate(1, sizeof *file);
        file->path = copy_string(mapping->name);
        file->binary = mapped_binary_load(&found);
        if (file->binary)
            load(file);
        find_exits(file);
        map_put(&files->by_version, found.version, file);
    }
    mapped_binary_release(&found);
    file->users++;
    return file;
}

void code_files_free(struct code_files *files)
{
    MAP_FOR_EACH (entry, &files->by_version)
        free_file(entry->value);
    map_free(&files->by_version);
}

bool code_file_place(const struct code_file *file, const struct proc_mapping *mapping,
                     struct placed_code *placed)
{
    GElf_Phdr segment;
    for (int i = 0; file->binary && gelf_getphdr(binary_elf(file->binary), i, &segment); i++) {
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

char *code_file_name_at(const struct code_file *file, uint64_t address, uint64_t *offset)
{
    const struct function_symbol *function =
        file->binary ? binary_function_at(file->binary, address) : NULL;
    if (function) {
        *offset = address - function->address;
        return copy_string(function->name);
    }
    size_t after = 0;
    for (size_t step = file->symbols.count; step > 0; step /= 2)
        while (after + step <= file->symbols.count &&
               file->symbols.items[after + step - 1].address <= address)
            after += step;
    const struct symbol *symbol = after ? &file->symbols.items[after - 1] : NULL;
    if (!symbol || address - symbol->address >= symbol->size)
        return NULL;
    *offset = address - symbol->address;
    return must_exist(strndup(symbol->name, symbol->length));
}
