/*
 * An ELF file with its separate debug file: where its bytes go in memory, and its functions.
 * Every address here is the file's own, as the linker gave it.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct binary;

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_INDIRECT, SYMBOL_OBJECT };

/* It lasts as long as the binary. The address of an indirect one is that of the code that picks it.
 */
struct symbol {
    const char *name;    /* Mangled, and without its version. */
    const char *version; /* NULL if it has none. */
    bool superseded;     /* Not the version that programs are linked with today. */
    bool local;
    enum symbol_kind kind;
    uint64_t address, size;
};

struct symbols {
    struct symbol *items;
    size_t count, capacity;
};

/*
 * NULL if it is not ELF. The descriptor is not kept. Debug files are looked for on this machine
 * only, by build id and beside `path`, first under `root` and then under our own root.
 */
struct binary *binary_open(int fd, const char *path, const char *root);

/* The same for an image in allocated memory, which the binary then owns. */
struct binary *binary_from_image(char *image, size_t size, const char *root);

void binary_close(struct binary *binary);

Elf *binary_elf(const struct binary *binary);
Elf *binary_debug_elf(const struct binary *binary);        /* The one with DWARF in it, or NULL. */
Elf *binary_shared_debug_elf(const struct binary *binary); /* What dwz moved out, or NULL. */

/* False outside the loaded parts of the file. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);

/* Copies the file's bytes at an address. What the file does not hold there reads as zeros. */
void binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);

/*
 * The function that holds the address, or NULL: the nearest one is not good enough. Of its names,
 * this is the one that programmers use.
 */
const struct symbol *binary_function_at(const struct binary *binary, uint64_t address);
const struct symbol *binary_object_at(const struct binary *binary, uint64_t address);

/* The functions by address, and then the objects. One may be there twice. */
struct symbols binary_symbols(const struct binary *binary);

/* What it needs from other files. */
struct symbols binary_imports(const struct binary *binary);

/* Whether only what it exports has names. */
bool binary_is_stripped(const struct binary *binary);
