/*
 * An ELF file with its separate debug file: where its bytes go in memory, and its functions.
 * Every address here is the file's own, as the linker gave it.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct binary;

struct function_symbol {
    const char *name; /* Mangled. It lasts as long as the binary. */
    uint64_t address, size;
    bool indirect; /* A GNU ifunc: the address is that of the code that picks the function. */
    bool local;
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
const struct function_symbol *binary_function_at(const struct binary *binary, uint64_t address);
