/* The table of calls, and its index by name. */
#include "stctrace/syscall.h"

#include <pthread.h>

#include "stctrace/memory.h"
#include "stctrace/name_index.h"

/* The short words of the classes column. FILE is a macro here because stdio.h has the name. */
#define FILE CLASS_FILE
enum {
    ANALYSED = CLASS_ANALYSED,
    DESC = CLASS_DESC,
    MEMORY = CLASS_MEMORY,
    PROCESS = CLASS_PROCESS,
    NETWORK = CLASS_NETWORK,
    SIGNAL = CLASS_SIGNAL,
    IPC = CLASS_IPC,
    CREDS = CLASS_CREDS,
    CLOCK = CLASS_CLOCK,
    PURE = CLASS_PURE,
    STAT = CLASS_STAT,
    LSTAT = CLASS_LSTAT,
    FSTAT = CLASS_FSTAT,
    ANY_STAT = CLASS_ANY_STAT,
    STATFS = CLASS_STATFS,
    FSTATFS = CLASS_FSTATFS,
    ANY_STATFS = CLASS_ANY_STATFS,
};

/* An argument travels as a tuple, so that a row can be taken apart once for each member. */
#define ARG(name, kind, role, format) (1, #name, ARG_##kind, ROLE_##role)
#define NO_ARGUMENTS (0, NULL, ARG_INT, ROLE_NONE)

#define COUNTED(present, name, kind, role) (present)
#define DESCRIBED(present, name, kind, role)                                                       \
    {                                                                                              \
        name, kind, role                                                                           \
    }
#define ROLE_OF(present, name, kind, role) role

// NOLINTBEGIN(bugprone-macro-parentheses): each of a to f brings its own.
#define ARGUMENT_MEMBERS(a, b, c, d, e, f, ...)                                                    \
    COUNTED a + COUNTED b + COUNTED c + COUNTED d + COUNTED e + COUNTED f,                         \
        {DESCRIBED a, DESCRIBED b, DESCRIBED c, DESCRIBED d, DESCRIBED e, DESCRIBED f},            \
    {                                                                                              \
        [0 ... ROLE_COUNT - 1] = -1, [ROLE_OF a] = 0, [ROLE_OF b] = 1, [ROLE_OF c] = 2,            \
                            [ROLE_OF d] = 3, [ROLE_OF e] = 4, [ROLE_OF f] = 5, [ROLE_NONE] = -1    \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define PADDED_MEMBERS(...)                                                                        \
    ARGUMENT_MEMBERS(__VA_ARGS__, (0, NULL, 0, 0), (0, NULL, 0, 0), (0, NULL, 0, 0),               \
                     (0, NULL, 0, 0), (0, NULL, 0, 0), )

/* Later initializers override earlier ones on purpose. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const struct syscall rows[CALL_COUNT] = {
    {"unknown", 0, OP_NONE, RESULT_NUMBER,
     PADDED_MEMBERS(ARG(arg1, ULONG, NONE, PLAIN), ARG(arg2, ULONG, NONE, PLAIN),
                    ARG(arg3, ULONG, NONE, PLAIN), ARG(arg4, ULONG, NONE, PLAIN),
                    ARG(arg5, ULONG, NONE, PLAIN), ARG(arg6, ULONG, NONE, PLAIN))},
#define CALL(name, classes, operation, result, ...)                                                \
    {#name, classes, OP_##operation, RESULT_##result, PADDED_MEMBERS(__VA_ARGS__)},
#include "stctrace/syscalls.def"
#undef CALL
};

const struct syscall *const syscall_table = rows;

static struct name_entry name_entries[2048];
static struct name_index names = {name_entries, 0, COUNT_OF(name_entries)};

static void index_names(void)
{
    for (uint64_t call = CALL_UNKNOWN + 1; call < CALL_COUNT; call++)
        name_index_add(&names, rows[call].name, strlen(rows[call].name), call);
}

enum call_id syscall_by_name(const char *name, size_t length)
{
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    static _Thread_local bool is_ready; /* A log asks once for each line. */
    if (!is_ready)
        is_ready = pthread_once(&indexed, index_names) == 0;
    return (enum call_id)name_index_probe(&names, name, length)->value;
}
