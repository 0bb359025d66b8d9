#include "tracer/symbols/binary.h"

#include <gelf.h>

#include "stctrace/memory.h"
#include "tracer/symbols/elf_files.h"

struct segment {
    uint64_t address, offset, size;
};

struct binary {
    Elf *elf, *separate_debug, *shared_debug;
    char *owned_image;
    const char *image;
    ARRAY(struct segment) segments; /* Each lies within the image. */
    struct symbols symbols, imports;
    size_t function_count;
    bool stripped;
    ARRAY(char *) trimmed_names;
};

static void load_segments(struct binary *binary)
{
    size_t image_size = 0, count = 0;
    binary->image = elf_rawfile(binary->elf, &image_size);
    if (!binary->image || elf_getphdrnum(binary->elf, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(binary->elf, (int)i, &header) || header.p_type != PT_LOAD ||
            header.p_offset >= image_size)
            continue;
        uint64_t room = image_size - header.p_offset;
        ARRAY_PUSH(binary->segments,
                   (struct segment){header.p_vaddr, header.p_offset,
                                    header.p_filesz < room ? header.p_filesz : room});
    }
}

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
static void read_version(struct binary *binary, const struct symbol_table *table, int index,
                         struct symbol *symbol)
{
    enum { SUPERSEDED = 0x8000 };
    const char *rest = strchr(symbol->name + 1, '@');
    GElf_Versym number;
    if (rest) {
        symbol->superseded = rest[1] != '@';
        symbol->version = rest + strspn(rest, "@");
        symbol->name = ARRAY_PUSH(binary->trimmed_names,
                                  must_exist(strndup(symbol->name, (size_t)(rest - symbol->name))));
    } else if (table->versions && gelf_getversym(table->versions, index, &number)) {
        symbol->superseded = number & SUPERSEDED;
        symbol->version = version_name(table, number & (SUPERSEDED - 1));
    }
}

static bool load_table(struct binary *binary, Elf *elf, unsigned type)
{
    struct symbol_table table = {.elf = elf};
    size_t unused;
    table.symbols = find_section(elf, type, &table.names);
    if (type == SHT_DYNSYM) {
        table.versions = find_section(elf, SHT_GNU_versym, &unused);
        table.definitions = find_section(elf, SHT_GNU_verdef, &unused);
    }
    GElf_Sym raw;
    for (int i = 0; table.symbols && gelf_getsym(table.symbols, i, &raw); i++) {
        int kind = GELF_ST_TYPE(raw.st_info);
        struct symbol symbol = {.name = elf_strptr(elf, table.names, raw.st_name),
                                .kind = kind == STT_FUNC     ? SYMBOL_FUNCTION
                                        : kind == STT_OBJECT ? SYMBOL_OBJECT
                                                             : SYMBOL_INDIRECT,
                                .local = GELF_ST_BIND(raw.st_info) == STB_LOCAL,
                                .address = raw.st_value,
                                .size = raw.st_size};
        if (!symbol.name || !symbol.name[0] || raw.st_shndx == SHN_ABS)
            continue;
        if (raw.st_shndx == SHN_UNDEF) {
            ARRAY_PUSH(binary->imports, symbol);
        } else if (kind == STT_FUNC || kind == STT_GNU_IFUNC || kind == STT_OBJECT) {
            read_version(binary, &table, i, &symbol);
            ARRAY_PUSH(binary->symbols, symbol);
            binary->function_count += kind != STT_OBJECT;
        }
    }
    return table.symbols != NULL;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Of the names for one address, the plainest comes first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if ((a->kind == SYMBOL_OBJECT) != (b->kind == SYMBOL_OBJECT))
        return a->kind == SYMBOL_OBJECT ? 1 : -1;
    if (a->address != b->address)
        return compare_numbers(a->address, b->address);
    int order = compare_numbers(b->size, a->size);
    if (!order)
        order = a->local - b->local;
    if (!order)
        order = compare_numbers(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order)
        order = compare_numbers(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

static struct binary *load(Elf *elf, const char *path, const char *root)
{
    struct binary *binary = allocate(1, sizeof *binary);
    binary->elf = elf;
    load_segments(binary);
    if (!elf_has_dwarf(elf))
        binary->separate_debug = elf_find_debug_file(elf, path, root);
    if (binary_debug_elf(binary))
        binary->shared_debug = elf_find_shared_debug_file(binary_debug_elf(binary), path, root);
    binary->stripped = !load_table(binary, elf, SHT_SYMTAB) &&
                       !load_table(binary, binary->separate_debug, SHT_SYMTAB);
    load_table(binary, elf, SHT_DYNSYM);
    if (binary->symbols.count)
        qsort(binary->symbols.items, binary->symbols.count, sizeof(struct symbol), compare_symbols);
    return binary;
}

struct binary *binary_open(int fd, const char *path, const char *root)
{
    Elf *elf = elf_load(fd);
    return elf ? load(elf, path, root) : NULL;
}

struct binary *binary_from_image(char *image, size_t size, const char *root)
{
    Elf *elf = elf_load_image(image, size);
    if (!elf) {
        free(image);
        return NULL;
    }
    struct binary *binary = load(elf, NULL, root);
    binary->owned_image = image;
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    elf_end(binary->shared_debug);
    elf_end(binary->separate_debug);
    elf_end(binary->elf);
    for (size_t i = 0; i < binary->trimmed_names.count; i++)
        free(binary->trimmed_names.items[i]);
    free(binary->trimmed_names.items);
    free(binary->symbols.items);
    free(binary->imports.items);
    free(binary->segments.items);
    free(binary->owned_image);
    free(binary);
}

Elf *binary_elf(const struct binary *binary)
{
    return binary->elf;
}

Elf *binary_debug_elf(const struct binary *binary)
{
    Elf *elf = binary->separate_debug ? binary->separate_debug : binary->elf;
    return elf_has_dwarf(elf) ? elf : NULL;
}

Elf *binary_shared_debug_elf(const struct binary *binary)
{
    return binary->shared_debug;
}

bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        const struct segment *segment = &binary->segments.items[i];
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

static const struct segment *segment_at(const struct binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->segments.count; i++)
        if (address - binary->segments.items[i].address < binary->segments.items[i].size)
            return &binary->segments.items[i];
    return NULL;
}

void binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    const struct segment *segment = segment_at(binary, address);
    if (!segment)
        return;
    uint64_t skipped = address - segment->address, rest = segment->size - skipped;
    memcpy(bytes, binary->image + segment->offset + skipped, size < rest ? size : rest);
}

static const struct symbol *symbol_at(const struct symbol *sorted, size_t count, uint64_t address)
{
    size_t low;
    BINARY_SEARCH(low, count, sorted[low].address <= address);
    /* A label with no size names its own address only, and may sit inside a function. */
    while (low > 0 && !sorted[low - 1].size && sorted[low - 1].address != address)
        low--;
    if (low == 0)
        return NULL;
    const struct symbol *found = &sorted[low - 1];
    while (found > sorted && found[-1].address == found->address)
        found--;
    return address == found->address || address - found->address < found->size ? found : NULL;
}

const struct symbol *binary_function_at(const struct binary *binary, uint64_t address)
{
    return symbol_at(binary->symbols.items, binary->function_count, address);
}

const struct symbol *binary_object_at(const struct binary *binary, uint64_t address)
{
    size_t count = binary->symbols.count - binary->function_count;
    const struct symbol *found =
        count ? symbol_at(binary->symbols.items + binary->function_count, count, address) : NULL;
    return found && found->size ? found : NULL;
}

struct symbols binary_symbols(const struct binary *binary)
{
    return binary->symbols;
}

struct symbols binary_imports(const struct binary *binary)
{
    return binary->imports;
}

bool binary_is_stripped(const struct binary *binary)
{
    return binary->stripped;
}
