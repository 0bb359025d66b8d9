/* Text that only resembles strace's: another tracer's, or what a web page or a logger made of it.
 */
#pragma once

#include "tracer/text/read/line.h"

/* False if strace could not have begun an argument like this. */
bool argument_is_understood(struct span value);

/* Whether all that follows the number of a result is a name, an error, a remark or a time. */
bool result_tail_is_understood(struct span tail);

/* Both, for a call whose arguments nobody may need. True of other lines. */
bool line_is_understood(const struct line *line);

/* The end of a sentence about the file, if another tracer wrote the line; or NULL. */
const char *other_tracer_of(const struct line *line);

enum damage {
    DAMAGE_UNKNOWN,
    DAMAGE_JSON,
    DAMAGE_HTML,
    DAMAGE_TYPOGRAPHY,
    DAMAGE_QUOTING,
    DAMAGE_LINE_ENDS,
    DAMAGE_COUNT
};

/* What happened to a line that was not understood. */
enum damage damage_of(struct span text);

/* Whether a line that does not look like a call was one, before some such thing happened. */
bool is_damaged_call(struct span text);

/* The cause and the cure. */
const char *damage_advice(enum damage damage);
