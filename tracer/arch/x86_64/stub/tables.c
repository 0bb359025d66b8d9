/* In a file of their own, so that the compiler does not take them for zeros. */
#include "tracer/arch/x86_64/stub/stub_call.h"

const struct stub_tables stub_tables = {0};
