#include "tracer/sample/sampler.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/clock.h"
#include "tests/support/shell.h"
#include "tracer/proc/procfs.h"

enum { MIB = 1 << 20, NOBODY = 65534 };

static struct {
    struct consumer consumer;
    int samples, reports, notes;
    struct process_sample sample;
    struct stat file; /* The one whose residency is kept. */
    uint64_t mapped_bytes, resident_bytes;
    char name[4096];
    bool deleted;
} seen;

static struct sampler *sampler;

static void take(struct consumer *consumer, const struct event *event)
{
    (void)consumer;
    if (event->kind == EVENT_SAMPLE && event_words(event, SLOT_SUBJECT, 1)) {
        memcpy(&seen.sample, event_words(event, SLOT_SUBJECT, 1), sizeof seen.sample);
        seen.samples++;
        return;
    }
    seen.notes += event->kind == EVENT_NOTE;
    const struct file_identity *identity = event_identity(event, SLOT_SUBJECT, 0);
    if (!identity || identity->device != seen.file.st_dev || identity->inode != seen.file.st_ino)
        return;
    const struct attachment *name = event_attachment(event, ATTACH_NAME, SLOT_SUBJECT);
    snprintf(seen.name, sizeof seen.name, "%s", (const char *)name->data);
    seen.deleted = name->flags & ATTACHMENT_DELETED;
    seen.mapped_bytes = event->residency.mapped_bytes;
    seen.resident_bytes = event->residency.resident_bytes;
    seen.reports++;
}

static void begin(void)
{
    enter_scratch();
    seen.consumer.event = take;
    sampler = sampler_create(&seen.consumer);
}

static void end(void)
{
    sampler_destroy(sampler);
    leave_scratch();
}

TestSuite(sampler, .init = begin, .fini = end);

/* Each look is an hour after the last, so that there is always credit. */
static struct process_sample look_at(pid_t pid)
{
    static int64_t now;
    int before = seen.samples;
    sampler_sample_now(sampler, pid, pid, now += 3600 * SECOND);
    assert_number(seen.samples, before + 1);
    return seen.sample;
}

static int write_file(const char *name, size_t size)
{
    int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *bytes = allocate(size, 1);
    assert_number(write(fd, bytes, size), size);
    free(bytes);
    return fd;
}

/* A child that has run `prepare` and is stopped. */
static pid_t start_child(void (*prepare)(void))
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (prepare)
            prepare();
        raise(SIGSTOP);
        _exit(0);
    }
    assert_number(waitpid(child, NULL, WUNTRACED), child);
    return child;
}

static void end_child(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

Test(sampler, residency_sums_a_files_mappings_and_tells_only_changes)
{
    int fd = write_file("odd\nname", MIB);
    fstat(fd, &seen.file);
    const volatile char *used = mmap(NULL, MIB, PROT_READ, MAP_SHARED, fd, 0);
    cr_assert(mmap(NULL, MIB / 2, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED);
    sampler_add(sampler, getpid(), 0);
    look_at(getpid());
    look_at(getpid());
    assert_number(seen.reports, 1);
    assert_number(seen.mapped_bytes, MIB + MIB / 2);
    assert_number(seen.resident_bytes, 0);

    for (size_t i = 0; i < MIB; i += 4096)
        (void)used[i];
    unlink("odd\nname");
    look_at(getpid());
    assert_number(seen.resident_bytes, MIB);
    cr_assert_str_eq(strrchr(seen.name, '/'), "/odd\nname");
    cr_assert(seen.deleted);
}

Test(sampler, only_the_unmapping_of_a_file_is_worth_a_look)
{
    int fd = write_file("mapped", MIB);
    fstat(fd, &seen.file);
    void *file = mmap(NULL, MIB - 1, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    void *memory = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sampler_add(sampler, getpid(), 0);
    sampler_before_unmap(sampler, getpid(), (uintptr_t)memory, MIB, SECOND);
    assert_number(seen.samples, 0);
    sampler_before_unmap(sampler, getpid(), (uintptr_t)file, MIB - 1, 3600 * SECOND);
    assert_number(seen.resident_bytes, MIB);
}

Test(sampler, shared_anonymous_memory_is_no_file)
{
    sampler_add(sampler, getpid(), 0);
    struct process_sample before = look_at(getpid());
    char *memory = mmap(NULL, 64 * MIB, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memset(memory, 1, 32 * MIB);
    struct process_sample after = look_at(getpid());
    assert_number(after.file_mapped_bytes, before.file_mapped_bytes);
    cr_assert(after.anonymous_mapped_bytes >= before.anonymous_mapped_bytes + 64 * MIB);
    cr_assert(after.resident_bytes >= before.resident_bytes + 30 * MIB);
    cr_assert(after.minor_faults > before.minor_faults);
}

static void work_hard(void)
{
    close(write_file("big", 8 * MIB));
    while (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) < 200 * MILLISECOND)
        continue;
}

static void have_a_child_work(void)
{
    end_child(start_child(work_hard));
}

Test(sampler, reaped_children_are_left_out)
{
    pid_t parent = start_child(have_a_child_work);
    sampler_add(sampler, parent, 0);
    struct process_sample sample = look_at(parent);
    end_child(parent);
    cr_assert(sample.storage_written_bytes < MIB);
    cr_assert(sample.user_time + sample.system_time > 0);
    cr_assert(sample.user_time + sample.system_time < 200 * MILLISECOND);
}

static void *work_and_end(void *usage)
{
    work_hard();
    for (int i = 0; i < 100; i++)
        usleep(200);
    getrusage(RUSAGE_THREAD, usage);
    sampler_thread_ends(sampler, getpid(), gettid());
    return NULL;
}

Test(sampler, threads_that_have_ended_count_once)
{
    sampler_add(sampler, getpid(), 0);
    struct process_sample before = look_at(getpid());
    pthread_t thread;
    struct rusage own, all;
    pthread_create(&thread, NULL, work_and_end, &own);
    pthread_join(thread, NULL);
    look_at(getpid());
    struct process_sample after = look_at(getpid());
    getrusage(RUSAGE_SELF, &all);
    cr_assert(after.voluntary_switches >= before.voluntary_switches + (uint64_t)own.ru_nvcsw);
    cr_assert(after.voluntary_switches <= (uint64_t)all.ru_nvcsw);
    cr_assert(after.storage_written_bytes >= (uint64_t)own.ru_oublock * 512);
    cr_assert(after.storage_written_bytes < (uint64_t)(all.ru_oublock + 1) * 512);
    cr_assert(after.user_time + after.system_time >= 200 * MILLISECOND);
}

Test(sampler, an_idle_process_is_sampled_once)
{
    pid_t child = start_child(NULL);
    struct buffer state = {0};
    /* The kernel answers this only once the task has left the processor. */
    while (procfs_read(proc_path(child, "syscall").text, &state) && state.bytes[0] == 'r')
        usleep(1000);
    buffer_free(&state);
    sampler_add(sampler, child, 0);
    int64_t next = sampler_tick(sampler, NULL, 0);
    assert_number(seen.samples, 0);
    for (int i = 0; i < 20; i++)
        next = sampler_tick(sampler, NULL, next);
    end_child(child);
    assert_number(seen.samples, 1);
}

Test(sampler, a_huge_process_is_sampled_often_within_the_share)
{
    for (int i = 0; i < 20000; i++)
        cr_assert(mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                       0) != MAP_FAILED);
    sampler_add(sampler, getpid(), 0);
    int64_t now = 0, began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    while (now < 120 * SECOND)
        now = sampler_tick(sampler, NULL, now);
    int64_t spent = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    cr_assert(spent < now / 40, "%ld ns of %ld", spent, now);
    cr_assert(seen.samples > 120, "only %d samples", seen.samples);
}

Test(sampler, a_storm_of_exits_is_thinned_and_says_so_once)
{
    enum { EXITS = 20000 };
    pid_t small = start_child(NULL), busy = start_child(work_hard);
    for (int i = 0; i < EXITS; i++) {
        sampler_add(sampler, small, 0);
        sampler_sample_now(sampler, small, small, 0);
    }
    int thinned = seen.samples;
    sampler_add(sampler, busy, 0);
    sampler_sample_now(sampler, busy, busy, 0);
    end_child(small);
    end_child(busy);
    cr_assert(thinned > 0 && thinned < EXITS);
    assert_number(seen.samples, thinned + 1);
    assert_number(seen.notes, 1);
}

static void hide(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

Test(sampler, no_sample_of_what_cannot_be_read)
{
    pid_t gone = start_child(NULL), hidden = start_child(hide);
    sampler_add(sampler, gone, 0);
    sampler_add(sampler, hidden, 0);
    end_child(gone);
    uid_t user = geteuid();
    assert_number(seteuid(user ? user : NOBODY), 0);
    sampler_tick(sampler, NULL, SECOND);
    sampler_sample_now(sampler, gone, gone, SECOND);
    sampler_sample_now(sampler, hidden, hidden, SECOND);
    assert_number(seteuid(user), 0);
    end_child(hidden);
    assert_number(seen.samples, 0);
}
