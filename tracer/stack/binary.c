#include "tracer/stack/binary.h"

#include <gelf.h>

#include "stctrace/memory.h"
#include "tracer/stack/elf_files.h"

struct segment {
    uint64_t address, offset, size;
};

struct binary {
    Elf *elf, *separate_debug, *shared_debug;
    char *owned_image;
    const char *image;
    ARRAY(struct segment) segments; /* Each lies within the image. */
    ARRAY(struct function_symbol) functions;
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

/* A full symbol table spells versions out, as in "write@@GLIBC_2.2.5". */
static const char *without_version(struct binary *binary, const char *name)
{
    const char *version = strstr(name, "@");
    if (!version || version == name)
        return name;
    return ARRAY_PUSH(binary->trimmed_names, must_exist(strndup(name, (size_t)(version - name))));
}

static void load_symbols(struct binary *binary, Elf *elf, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (!name || !name[0])
            continue;
        struct function_symbol function = {.name = without_version(binary, name),
                                           .address = symbol.st_value,
                                           .size = symbol.st_size,
                                           .indirect = type == STT_GNU_IFUNC,
                                           .local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL};
        ARRAY_PUSH(binary->functions, function);
    }
}

static bool load_table(struct binary *binary, Elf *elf, unsigned type)
{
    size_t before = binary->functions.count;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            load_symbols(binary, elf, section, header.sh_link);
    return binary->functions.count > before;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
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
    if (!load_table(binary, elf, SHT_SYMTAB) &&
        !load_table(binary, binary->separate_debug, SHT_SYMTAB))
        load_table(binary, elf, SHT_DYNSYM);
    if (binary->functions.count)
        qsort(binary->functions.items, binary->functions.count, sizeof *binary->functions.items,
              compare_functions);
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
    free(binary->functions.items);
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

const struct function_symbol *binary_function_at(const struct binary *binary, uint64_t address)
{
    const struct function_symbol *functions = binary->functions.items;
    size_t low = 0, high = binary->functions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    /* A label with no size names its own address only, and may sit inside a function. */
    while (low > 0 && !functions[low - 1].size && functions[low - 1].address != address)
        low--;
    if (low == 0)
        return NULL;
    const struct function_symbol *found = &functions[low - 1];
    while (found > functions && found[-1].address == found->address)
        found--;
    return address == found->address || address - found->address < found->size ? found : NULL;
}
