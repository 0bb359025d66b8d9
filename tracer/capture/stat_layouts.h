/* The structures that the stat family fills, as far as a file's identity goes. */
#pragma once

#include "stctrace/event.h"

enum { MAX_STAT_SIZE = 256 };

size_t stat_size(enum call_id call, enum abi abi);
struct file_identity identity_from_stat(enum call_id call, enum abi abi, const void *bytes);
