/*
 * How much memory the trace may take. A tracer that is killed for want of it takes the program
 * along, and writing the outputs needs about as much again, so the budget is half of what is left.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct memory_budget {
    uint64_t data_bytes, address_bytes; /* The most that /proc/self/statm may show. */
};

struct memory_budget memory_budget_find(void);
bool memory_budget_is_spent(const struct memory_budget *budget);
