/* What stands for the module of a frame whose code is in no file. Recordings store these names. */
#pragma once

#include <string.h>

#include "stctrace/effect.h"

#define MODULE_PYTHON "[python]"
#define MODULE_GENERATED "[generated code]"

/* Python's, and JavaScript's from a perf map. Their functions' names say little without the file.
 */
static inline bool frame_is_of_script(const struct frame *frame)
{
    return frame->source[0] && (strcmp(frame->module, MODULE_PYTHON) == 0 ||
                                strcmp(frame->module, MODULE_GENERATED) == 0);
}
