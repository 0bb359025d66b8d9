#pragma once

#include <sys/user.h>

/* glibc and musl give it different types. */
typedef __typeof__(((struct user_regs_struct *)0)->rax) register_word;
