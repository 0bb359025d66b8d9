#include "analysis/stats/waits.h"

void blocked_add(struct blocked_threads *threads, const struct event *wait, const char *command)
{
    struct arena *texts = &threads->texts;
    ARRAY_PUSH(threads->list,
               (struct blocked_thread){
                   .pid = wait->pid,
                   .tid = wait->tid,
                   .call = wait->call == CALL_UNKNOWN ? "" : syscall_row(wait->call)->name,
                   .subject = arena_string(texts, event_text(wait, SLOT_SUBJECT)),
                   .holder = arena_string(texts, event_text(wait, SLOT_MESSAGE)),
                   .command = arena_string(texts, command),
                   .duration = wait->wait.duration,
                   .idle = wait->wait.idle,
                   .alike = 1});
}

void blocked_free(struct blocked_threads *threads)
{
    free(threads->list.items);
    arena_free(&threads->texts);
    *threads = (struct blocked_threads){0};
}

static int compare_kinds(const struct blocked_thread *a, const struct blocked_thread *b)
{
    int order = descending((uint32_t)b->pid, (uint32_t)a->pid);
    order = order ? order : strcmp(a->call, b->call);
    order = order ? order : strcmp(a->subject, b->subject);
    return order ? order : strcmp(a->holder, b->holder);
}

static int by_urgency(const void *left, const void *right)
{
    const struct blocked_thread *a = left, *b = right;
    if (a->idle != b->idle)
        return a->idle - b->idle;
    int order = descending((uint64_t)MAX(a->duration, 0), (uint64_t)MAX(b->duration, 0));
    return order ? order : descending((uint32_t)b->tid, (uint32_t)a->tid);
}

static int by_kind(const void *left, const void *right)
{
    int order = compare_kinds(left, right);
    return order ? order : by_urgency(left, right);
}

struct blocked_threads blocked_digest(const struct blocked_threads *threads)
{
    struct blocked_threads digest = {0};
    for (size_t i = 0; i < threads->list.count; i++)
        ARRAY_PUSH(digest.list, threads->list.items[i]);
    ARRAY_SORT(digest.list, by_kind);
    struct blocked_thread *items = digest.list.items;
    size_t kept = 0;
    for (size_t i = 0; i < digest.list.count; i++) {
        if (kept && compare_kinds(&items[kept - 1], &items[i]) == 0)
            items[kept - 1].alike++;
        else
            items[kept++] = items[i];
    }
    digest.list.count = kept;
    ARRAY_SORT(digest.list, by_urgency);
    return digest;
}

void blocked_name(const struct blocked_thread *thread, struct buffer *out)
{
    enum { LONGEST_NAME = 24 };
    const char *command = thread->command;
    size_t length = strcspn(command, " :");
    const char *slash = memrchr(command, '/', length), *name = slash ? slash + 1 : command;
    text_signed(out, thread->pid);
    if (thread->alike == 1 && thread->tid != thread->pid)
        buffer_format(out, "/%d", thread->tid);
    buffer_format(out, " %.*s", (int)MIN(command + length - name, LONGEST_NAME), name);
    if (thread->alike > 1)
        buffer_format(out, ", %zu threads", thread->alike);
}

void blocked_describe(const struct blocked_thread *thread, struct buffer *out)
{
    size_t start = out->size;
    buffer_add_string(out, thread->call);
    if (thread->subject[0])
        buffer_format(out, " %s", thread->subject);
    if (thread->holder[0])
        buffer_format(out, "%s%s", out->size > start ? "; " : "", thread->holder);
    if (out->size == start)
        buffer_add_string(out, "asleep, but /proc does not say in what");
}
