#include "tracer/live/descriptor_detail.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tracer/proc/procfs.h"

void attach_descriptor_detail(const struct task *task, int fd, struct place place)
{
    struct statx status;
    if (statx(AT_FDCWD, proc_numbered_path(task->tid, "fd", fd).text, AT_STATX_DONT_SYNC,
              STATX_TYPE, &status) != 0)
        return;
    if (!S_ISCHR(status.stx_mode) && !S_ISBLK(status.stx_mode))
        return;
    char detail[64];
    snprintf(detail, sizeof detail, "%s %u:%u", S_ISCHR(status.stx_mode) ? "char" : "block",
             status.stx_rdev_major, status.stx_rdev_minor);
    builder_attach_string(place.builder, ATTACH_DETAIL, place.slot, detail)->index = place.index;
}
