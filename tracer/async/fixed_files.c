/* Files that are registered with a ring. The model has them as descriptors of a range of its own.
 */
#include "tracer/async/state.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/identity.h"

int fixed_file(const struct queue_visit *visit, uint32_t slot)
{
    struct request_queue *queue = visit->queue;
    bool *taken = visit->async->fixed_range_taken;
    if (!queue->first_fixed_file) {
        int range = 0;
        while (taken[range] && range + 1 < (int)COUNT_OF(visit->async->fixed_range_taken))
            range++;
        taken[range] = true;
        queue->first_fixed_file = FIRST_FIXED_FILE + range * FIXED_FILES_OF_A_RING;
    }
    return slot_in_range(queue->first_fixed_file, slot);
}

void fixed_files_release(struct async *async, const struct request_queue *queue)
{
    if (queue->first_fixed_file)
        async->fixed_range_taken[(queue->first_fixed_file - FIRST_FIXED_FILE) /
                                 FIXED_FILES_OF_A_RING] = false;
}

static struct event *begin_description(const struct queue_visit *visit, uint32_t slot)
{
    struct event *event = emit_begin(visit->async->capture, EVENT_DESCRIPTOR, visit->task);
    event->descriptor.fd = fixed_file(visit, slot);
    return event;
}

void fixed_file_register(const struct queue_visit *visit, uint32_t slot, int fd)
{
    struct capture *capture = visit->async->capture;
    if (fd < 0 || !capture->needs.analysed_calls)
        return;
    descriptors_require(capture, visit->task, fd);
    struct event *event = begin_description(visit, slot);
    event->descriptor.twin_tid = visit->task->tid;
    event->descriptor.twin_fd = fd;
    emit_send(capture);
}

/* It has never had a descriptor, so nothing else can be learnt of it. */
void fixed_file_is_socket(const struct queue_visit *visit, uint32_t slot)
{
    struct capture *capture = visit->async->capture;
    begin_description(visit, slot);
    builder_attach_string(&capture->scratch, ATTACH_NAME, SLOT_SUBJECT, "socket:[io_uring]");
    emit_send(capture);
}

/* After "UserFiles:" comes a line "SLOT: PATH" for each. Kernels before 6.11 or so give no folder.
 */
void fixed_files_adopt(const struct queue_visit *visit, char *fdinfo)
{
    struct capture *capture = visit->async->capture;
    char *rest = fdinfo ? strstr(fdinfo, "\nUserFiles:") : NULL;
    rest = rest ? strchr(rest + 1, '\n') : NULL;
    rest += rest != NULL;
    for (char *line, *name;
         (line = strsep(&rest, "\n")) && (*line == ' ' || (*line >= '0' && *line <= '9'));) {
        uint32_t slot = (uint32_t)strtoul(line, &name, 10);
        if (strncmp(name, ": /", 3) != 0)
            continue;
        begin_description(visit, slot);
        identify_path(capture, visit->task->tid, AT_FDCWD, name + 2, true,
                      (struct destination){&capture->scratch, SLOT_SUBJECT, 0});
        emit_send(capture);
    }
}
