#include "analysis/report/pipeline/flag_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/model/descriptors.h"
#include "stctrace/system.h"

/* A name applies where the bits under its mask have its value. */
struct flag {
    enum flag_family family;
    uint64_t mask, value;
    const char *name;
};

// clang-format off
#define BIT(family, name) {FLAGS_##family, name, name, #name}
#define FIELD(family, mask, name) {FLAGS_##family, mask, name, #name}
#define OPEN_BIT(value, name) {FLAGS_OPEN, value, value, name}
// clang-format on

/* The open flags that differ between machines have the values that events use. */
static const struct flag flags[] = {
    FIELD(OPEN, O_ACCMODE, O_RDONLY),
    FIELD(OPEN, O_ACCMODE, O_WRONLY),
    FIELD(OPEN, O_ACCMODE, O_RDWR),
    BIT(OPEN, O_CREAT),
    BIT(OPEN, O_EXCL),
    BIT(OPEN, O_NOCTTY),
    BIT(OPEN, O_TRUNC),
    BIT(OPEN, O_APPEND),
    BIT(OPEN, O_NONBLOCK),
    BIT(OPEN, O_SYNC),
    BIT(OPEN, O_DSYNC),
    OPEN_BIT(040000, "O_DIRECT"),
    OPEN_BIT(0100000, "O_LARGEFILE"),
    OPEN_BIT(OPEN_NO_FOLLOW, "O_NOFOLLOW"),
    BIT(OPEN, O_NOATIME),
    BIT(OPEN, O_CLOEXEC),
    BIT(OPEN, O_PATH),
    OPEN_BIT(OPEN_TEMPORARY | OPEN_DIRECTORY, "O_TMPFILE"),
    OPEN_BIT(OPEN_DIRECTORY, "O_DIRECTORY"),
    BIT(MEMFD, MFD_CLOEXEC),
    BIT(MEMFD, MFD_ALLOW_SEALING),
    BIT(MEMFD, MFD_HUGETLB),
    BIT(CLONE, CLONE_VM),
    BIT(CLONE, CLONE_FS),
    BIT(CLONE, CLONE_FILES),
    BIT(CLONE, CLONE_SIGHAND),
    BIT(CLONE, CLONE_PIDFD),
    BIT(CLONE, CLONE_VFORK),
    BIT(CLONE, CLONE_PARENT),
    BIT(CLONE, CLONE_THREAD),
    BIT(CLONE, CLONE_NEWNS),
    BIT(CLONE, CLONE_SYSVSEM),
    BIT(CLONE, CLONE_SETTLS),
    BIT(CLONE, CLONE_PARENT_SETTID),
    BIT(CLONE, CLONE_CHILD_CLEARTID),
    BIT(CLONE, CLONE_CHILD_SETTID),
    BIT(CLONE, CLONE_NEWUTS),
    BIT(CLONE, CLONE_NEWIPC),
    BIT(CLONE, CLONE_NEWUSER),
    BIT(CLONE, CLONE_NEWPID),
    BIT(CLONE, CLONE_NEWNET),
    FIELD(CLONE, CSIGNAL, SIGCHLD),
    FIELD(WHENCE, UINT32_MAX, SEEK_SET),
    FIELD(WHENCE, UINT32_MAX, SEEK_CUR),
    FIELD(WHENCE, UINT32_MAX, SEEK_END),
    FIELD(WHENCE, UINT32_MAX, SEEK_DATA),
    FIELD(WHENCE, UINT32_MAX, SEEK_HOLE),
    FIELD(FCNTL, UINT32_MAX, F_DUPFD),
    FIELD(FCNTL, UINT32_MAX, F_DUPFD_CLOEXEC),
};

void flag_names_write(FILE *stream, enum flag_family family, uint64_t value)
{
    uint64_t named = 0;
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (flag->family != family || flag->mask & named || (value & flag->mask) != flag->value)
            continue;
        fprintf(stream, "%s%s", named ? "|" : "", flag->name);
        named |= flag->mask;
    }
    if (value & ~named || !named)
        fprintf(stream, "%s%#" PRIx64, named ? "|" : "", value & ~named);
}
