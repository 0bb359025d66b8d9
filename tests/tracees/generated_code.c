/*
 * A JIT compiler in small. Each argument is a step:
 *   +NAME  appends a line for its one generated function to the perf map
 *   =NAME  writes the map anew, with that line first
 *   N      calls through the function N times, to write a byte to standard output
 *   change alters the code after the function, as if its place had been used again
 *   old    makes the map older than the process
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static __attribute__((noinline)) void called_back(void)
{
    if (write(1, "x", 1) != 1)
        exit(1);
}

int main(int argc, char **argv)
{
    /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
    static const char instructions[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
    char *code = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
    memcpy(code, instructions, sizeof instructions);
    mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);

    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (step[0] == '+' || step[0] == '=') {
            FILE *map = fopen(path, step[0] == '+' ? "a" : "w");
            fprintf(map, "%lx 8 %s\nnot a line\n10 4 elsewhere, step %d\n", (unsigned long)code,
                    step + 1, i);
            fclose(map);
        } else if (strcmp(step, "change") == 0) {
            code[sizeof instructions]++;
        } else if (strcmp(step, "old") == 0) {
            utimensat(AT_FDCWD, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0);
        }
        for (long n = strchr("+=", step[0]) ? 0 : strtol(step, NULL, 10); n > 0; n--)
            ((void (*)(void (*)(void)))code)(called_back);
    }
    unlink(path);
    return 0;
}
