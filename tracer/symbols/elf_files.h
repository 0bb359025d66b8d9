/* Opening ELF files, and finding the debug files that go with them. End each with elf_end(). */
#pragma once

#include <libelf.h>
#include <stdbool.h>

/* NULL unless it is a regular file that holds ELF. The descriptor is not needed afterwards. */
Elf *elf_load(int fd);

/* The image must outlive the result. */
Elf *elf_load_image(char *image, size_t size);

bool elf_has_dwarf(Elf *elf);

/* Only a file whose build id or checksum matches is taken. `path` may be NULL. */
Elf *elf_find_debug_file(Elf *elf, const char *path, const char *root);

/* The file that holds what several debug files have in common. */
Elf *elf_find_shared_debug_file(Elf *debug, const char *path, const char *root);
