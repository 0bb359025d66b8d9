/* For the programs whose calls are only there to be listed. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#define RAW(name, ...) syscall(SYS_##name, __VA_ARGS__)
#define IGNORE(call) ((void)!(call))
#define BAD ((void *)8)
