#include "tracer/symbols/cpython.h"

#include <gelf.h>
#include <string.h>

static uint32_t release(unsigned minor)
{
    return 3U << 24 | minor << 16 | CPYTHON_FINAL;
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* 3.10 to 3.12 have a section of their own and no cookie, but do have a string like "3.11.2". */
static uint32_t version_among_strings(Elf *elf)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(find_section(elf, ".rodata", &header), NULL);
    if (!data || !data->d_buf)
        return 0;
    static const char start[] = "\0003.1";
    const char *end = (const char *)data->d_buf + data->d_size;
    uint32_t found = 0;
    for (const char *at = data->d_buf;
         (at = memmem(at, (size_t)(end - at), start, sizeof start - 1));) {
        at += sizeof start - 1;
        if (end - at < 3 || at[0] < '0' || at[0] > '2' || at[1] != '.' || at[2] < '0' ||
            at[2] > '9')
            continue;
        uint32_t version = release(10 + (unsigned)(at[0] - '0'));
        if (found && found != version)
            return 0;
        found = version;
    }
    return found;
}

/* A program that has the interpreter linked in, and exports none of it. */
static struct cpython find_without_symbols(const struct binary *binary)
{
    GElf_Shdr header;
    if (!find_section(binary_elf(binary), ".PyRuntime", &header))
        return (struct cpython){0};
    struct {
        char cookie[8];
        uint32_t version;
    } start;
    binary_read(binary, header.sh_addr, &start, sizeof start);
    uint32_t version = memcmp(start.cookie, CPYTHON_COOKIE, sizeof start.cookie) == 0
                           ? start.version
                           : version_among_strings(binary_elf(binary));
    return (struct cpython){.present = true, .version = version, .runtime = header.sh_addr};
}

struct cpython cpython_find(const struct binary *binary)
{
    struct cpython found = {0};
    uint32_t stated = 0, implied = 0;
    struct symbols symbols = binary_symbols(binary);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        const char *name = symbol->name + (symbol->name[0] == '_');
        if (name[0] != 'P' || name[1] != 'y')
            continue;
        if (strcmp(name, "PyEval_EvalCode") == 0)
            found.present = true;

        else if (strcmp(name, "PyRuntime") == 0)
            found.runtime = symbol->address;
        else if (strcmp(name, "Py_Version") == 0)
            binary_read(binary, symbol->address, &stated, sizeof stated);
        /* Py_Version came with 3.11. Before that, a release is known by what it added. */
        else if (strcmp(name, "PyIter_Send") == 0)
            implied = release(10);
        else if (strcmp(name, "PyFrame_GetCode") == 0 && !implied)
            implied = release(9);
    }
    found.version = stated ? stated : implied;
    return found.present ? found : find_without_symbols(binary);
}
