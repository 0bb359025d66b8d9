#include "analysis/stats/own_code.h"

#include <fnmatch.h>

#include "stctrace/frame_modules.h"
#include "stctrace/memory.h"

/* From the best call site to the worst. */
enum authorship { OWN_FILE, OWN_STRING, PACKAGE, STANDARD_LIBRARY, BUILT_IN, NO_SCRIPT };

struct authorship_rule {
    const char *pattern;
    enum authorship authorship;
};

static const struct authorship_rule python_files[] = {
    {"<frozen *", BUILT_IN},
    {"<*>", OWN_STRING}, /* From -c, exec and the like, which libraries use too. */
    {"*/site-packages/*", PACKAGE},
    {"*/dist-packages/*", PACKAGE},
    {"*/lib/python3.[0-9]*/*", STANDARD_LIBRARY},
    {"*/lib64/python3.[0-9]*/*", STANDARD_LIBRARY},
    {"*/python3[0-9]*.zip/*", STANDARD_LIBRARY},
    {"*", OWN_FILE},
};

static const struct authorship_rule javascript_files[] = {
    {"node:*", STANDARD_LIBRARY},
    {"*/node_modules/*", PACKAGE},
    {"*", OWN_FILE},
};

/* As in "int java.io.FileInputStream.read(byte[])". */
static const struct authorship_rule java_methods[] = {
    {"* java.*(*)", STANDARD_LIBRARY},
    {"* javax.*(*)", STANDARD_LIBRARY},
    {"* jdk.*(*)", STANDARD_LIBRARY},
    {"* sun.*(*)", STANDARD_LIBRARY},
    {"* *.*(*)", OWN_FILE},
    {"*", NO_SCRIPT},
};

/* The last rule matches anything. */
static enum authorship first_match(const struct authorship_rule *rule, const char *text)
{
    while (strcmp(rule->pattern, "*") != 0 && fnmatch(rule->pattern, text, 0) != 0)
        rule++;
    return rule->authorship;
}

static enum authorship authorship_of(const struct frame *frame)
{
    if (strcmp(frame->module, MODULE_PYTHON) == 0)
        return first_match(python_files, frame->source);
    if (strcmp(frame->module, MODULE_GENERATED) != 0)
        return NO_SCRIPT;
    return frame->source[0] ? first_match(javascript_files, frame->source)
                            : first_match(java_methods, frame->function);
}

const struct frame *own_code_frame(const struct frame *innermost)
{
    const struct frame *best = NULL;
    enum authorship nearest = NO_SCRIPT;
    for (const struct frame *frame = innermost; frame && nearest != OWN_FILE;
         frame = frame->caller) {
        enum authorship authorship = authorship_of(frame);
        if (authorship < nearest) {
            nearest = authorship;
            best = frame;
        }
    }
    return best;
}
