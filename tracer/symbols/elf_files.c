/* libdwfl could find debug files too, but it asks debuginfod servers when it finds none. */
#include "tracer/symbols/elf_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "stctrace/buffer.h"
#include "stctrace/system.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum { SMALLEST_MAPPED_FILE = 16 << 20 };

/* How to know the right debug file. The checksum counts only if there is no build id. */
struct wanted {
    const char *root;
    const void *build_id;
    ssize_t build_id_size;
    GElf_Word checksum;
};

static Elf *if_elf(Elf *elf)
{
    if (elf_kind(elf) == ELF_K_ELF)
        return elf;
    elf_end(elf);
    return NULL;
}

/*
 * A build may overwrite a small file, which would give the tracer SIGBUS. And a mapping keeps its
 * mount busy, which is no matter only for that of our own root.
 */
static bool may_map(int fd, off_t size)
{
    struct statx file, root;
    return size >= SMALLEST_MAPPED_FILE && statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &file) == 0 &&
           statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &root) == 0 && file.stx_mask & STATX_MNT_ID &&
           statx_mount_id(&file) == statx_mount_id(&root);
}

Elf *elf_load(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    elf_version(EV_CURRENT);
    Elf_Cmd how = may_map(fd, status.st_size) ? ELF_C_READ_MMAP : ELF_C_READ;
    Elf *elf = if_elf(elf_begin(fd, how, NULL));
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        return NULL;
    }
    return elf;
}

Elf *elf_load_image(char *image, size_t size)
{
    elf_version(EV_CURRENT);
    return if_elf(elf_memory(image, size));
}

static Elf_Scn *section_named(Elf *elf, const char *wanted)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && header.sh_type != SHT_NOBITS && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

bool elf_has_dwarf(Elf *elf)
{
    return section_named(elf, ".debug_info") || section_named(elf, ".zdebug_info");
}

static bool is_wanted(Elf *elf, const struct wanted *wanted)
{
    if (wanted->build_id_size > 0) {
        const void *id;
        return dwelf_elf_gnu_build_id(elf, &id) == wanted->build_id_size &&
               memcmp(id, wanted->build_id, (size_t)wanted->build_id_size) == 0;
    }
    size_t size;
    const char *image = elf_rawfile(elf, &size);
    return image && crc32_z(0, (const Bytef *)image, size) == wanted->checksum;
}

static Elf *try_file(const char *root, const char *path, const struct wanted *wanted)
{
    struct buffer full = {0};
    buffer_format(&full, "%s%s", root, path);
    struct stat status;
    bool regular = stat(full.bytes, &status) == 0 && S_ISREG(status.st_mode);
    int fd = regular ? open(full.bytes, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    buffer_free(&full);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_load(fd);
    close(fd);
    if (elf && is_wanted(elf, wanted))
        return elf;
    elf_end(elf);
    return NULL;
}

/* Frees the path. */
static Elf *try_both_roots(struct buffer *path, const struct wanted *wanted)
{
    Elf *elf = try_file(wanted->root, buffer_string(path), wanted);
    if (!elf && wanted->root[0])
        elf = try_file("", path->bytes, wanted);
    buffer_free(path);
    return elf;
}

static Elf *find_by_build_id(const struct wanted *wanted)
{
    if (wanted->build_id_size <= 0)
        return NULL;
    const unsigned char *id = wanted->build_id;
    struct buffer path = {0};
    buffer_format(&path, DEBUG_FOLDER "/.build-id/%02x/", id[0]);
    for (ssize_t i = 1; i < wanted->build_id_size; i++)
        buffer_format(&path, "%02x", id[i]);
    buffer_add_string(&path, ".debug");
    return try_both_roots(&path, wanted);
}

static Elf *find_by_name(const char *name, const char *neighbour, const struct wanted *wanted)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
    struct buffer path = {0};
    if (name[0] == '/') {
        buffer_add_string(&path, name);
        return try_both_roots(&path, wanted);
    }
    const char *slash = neighbour ? strrchr(neighbour, '/') : NULL;
    Elf *elf = NULL;
    for (size_t i = 0; slash && !elf && i < COUNT_OF(places); i++) {
        buffer_format(&path, "%s%.*s%s/%s", places[i].before, (int)(slash - neighbour), neighbour,
                      places[i].after, name);
        elf = try_both_roots(&path, wanted);
        /* A debug file may be named like its program, which has the same build id. */
        if (elf && wanted->build_id_size > 0 && strcmp(name, slash + 1) == 0 && i == 0) {
            elf_end(elf);
            elf = NULL;
        }
    }
    return elf;
}

Elf *elf_find_debug_file(Elf *elf, const char *path, const char *root)
{
    struct wanted wanted = {.root = root};
    wanted.build_id_size = dwelf_elf_gnu_build_id(elf, &wanted.build_id);
    Elf *debug = find_by_build_id(&wanted);
    const char *name = debug ? NULL : dwelf_elf_gnu_debuglink(elf, &wanted.checksum);
    return name ? find_by_name(name, path, &wanted) : debug;
}

Elf *elf_find_shared_debug_file(Elf *debug, const char *path, const char *root)
{
    Elf_Scn *section = section_named(debug, ".gnu_debugaltlink");
    const Elf_Data *link = section ? elf_getdata(section, NULL) : NULL;
    const char *name = link ? link->d_buf : NULL;
    size_t name_size = name ? strnlen(name, link->d_size) + 1 : 0;
    if (!name || name_size >= link->d_size)
        return NULL;
    struct wanted wanted = {.root = root,
                            .build_id = name + name_size,
                            .build_id_size = (ssize_t)(link->d_size - name_size)};
    Elf *shared = find_by_build_id(&wanted);
    return shared ? shared : find_by_name(name, path, &wanted);
}
