/* Samples of every page fault of the traced tasks, from perf. They go to a buffer for each
 * processor. */
#include "tracer/pages/state.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_BUFFER = 2 << 20, ALL_BUFFERS = 64 << 20, SMALLEST_BUFFER = 32 << 10 };

struct faults {
    ARRAY(int) events;
    size_t processors;
    struct fault_buffer {
        struct perf_event_mmap_page *head;
        size_t size;
        int owner;
    } buffers[];
};

/* An ordinary user may lock only so much. */
static bool map_buffer(struct fault_buffer *buffer, int event, size_t processors)
{
    for (size_t size = LARGEST_BUFFER; size >= SMALLEST_BUFFER; size /= 2) {
        size_t whole = size + (size_t)getpagesize();
        void *memory = size * processors > ALL_BUFFERS && size > SMALLEST_BUFFER
                           ? MAP_FAILED
                           : mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (memory != MAP_FAILED) {
            *buffer = (struct fault_buffer){memory, whole, event};
            return true;
        }
    }
    return false;
}

int faults_follow(struct faults **faults, pid_t tid)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    size_t processors = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    if (!*faults) {
        *faults = allocate(1, sizeof **faults + processors * sizeof(struct fault_buffer));
        (*faults)->processors = processors;
    }
    for (size_t i = 0; i < (*faults)->processors; i++) {
        struct fault_buffer *buffer = &(*faults)->buffers[i];
        int event =
            (int)syscall(SYS_perf_event_open, &attributes, tid, i, -1, PERF_FLAG_FD_CLOEXEC);
        if (event < 0 && (errno == ENODEV || errno == ESRCH))
            continue;
        if (event < 0)
            return errno;
        ARRAY_PUSH((*faults)->events, event);
        if (buffer->head ? ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, buffer->owner) != 0
                         : !map_buffer(buffer, event, processors))
            return errno;
    }
    return 0;
}

static void copy_out(const struct perf_event_mmap_page *head, uint64_t position, void *out,
                     size_t size)
{
    const char *data = (const char *)head + head->data_offset;
    size_t at = position % head->data_size, first = MIN(size, head->data_size - at);
    memcpy(out, data + at, first);
    memcpy((char *)out + first, data, size - first);
}

bool faults_collect(struct pages *pages)
{
    bool lost = false;
    for (size_t i = 0; pages->faults && i < pages->faults->processors; i++) {
        struct perf_event_mmap_page *head = pages->faults->buffers[i].head;
        if (!head)
            continue;
        uint64_t end = __atomic_load_n(&head->data_head, __ATOMIC_ACQUIRE);
        struct {
            struct perf_event_header header;
            struct fault fault;
        } record;
        for (uint64_t at = head->data_tail; at < end; at += record.header.size) {
            copy_out(head, at, &record, sizeof record);
            lost |= record.header.type == PERF_RECORD_LOST;
            if (record.header.type == PERF_RECORD_SAMPLE)
                ARRAY_PUSH(pages->batch, record.fault);
        }
        __atomic_store_n(&head->data_tail, end, __ATOMIC_RELEASE);
    }
    return lost;
}

void faults_destroy(struct faults *faults)
{
    if (!faults)
        return;
    for (size_t i = 0; i < faults->processors; i++)
        if (faults->buffers[i].head)
            munmap(faults->buffers[i].head, faults->buffers[i].size);
    for (size_t i = 0; i < faults->events.count; i++)
        close(faults->events.items[i]);
    free(faults->events.items);
    free(faults);
}
