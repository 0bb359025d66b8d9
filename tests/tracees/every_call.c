/*
 * every_call ERRNO PATTERN...: makes every call once for each pattern of arguments. None of them
 * runs: a filter answers each with ERRNO, which may be 0 to have output structures listed too.
 * A pattern has a letter for each argument: 0 to 9 for that number, x for noise, m for -1, and
 * p and z for a pointer to noise and to zeros.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/tracees/refusal.h"
#include "tests/tracees/varied.h"

enum { LAST_CALL = 450, PAGE = 4096 };

/* The kernel does not show these two to filters, and they kill a caller that is not a probe. */
enum { URETPROBE = 335, UPROBE = 336 };

static long value_of(char letter, int slot, const unsigned char *pages)
{
    switch (letter) {
    case 'x':
        return (long)(0xfacefeeddeadbeefULL - 0x0101010101010101ULL * slot);
    case 'm':
        return -1;
    case 'p':
        return (long)pages;
    case 'z':
        return (long)(pages + PAGE);
    default:
        return letter - '0';
    }
}

int main(int argc, char **argv)
{
    unsigned char *pages = mmap((void *)0x10000000, 2 * PAGE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (argc < 2 || pages == MAP_FAILED || refuse_all(atoi(argv[1])))
        return 1;
    for (int i = 0; i < PAGE; i++)
        pages[i] = i % 61 == 60 ? 0 : 0x81 + i % 61;
    for (long number = 0; number <= LAST_CALL; number++) {
        if (number == SYS_exit_group ||
            (sizeof(long) == 8 && (number == URETPROBE || number == UPROBE)))
            continue;
        for (char **pattern = argv + 2; *pattern && strlen(*pattern) == 6; pattern++) {
            long a[6];
            for (int slot = 0; slot < 6; slot++)
                a[slot] = value_of((*pattern)[slot], slot, pages);
            syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
        }
    }
    _exit(0);
}
