/* A track takes the name that its task had last: a build's children all begin as make. */
#include "analysis/timeline/tracks.h"

#include "analysis/timeline/observer.h"

enum { IDS_PER_HOST = 1 << 22, LONGEST_COMMAND = 160, LONGEST_NAME = 64 };

static void replace(char **text, const char *fresh, size_t limit)
{
    char *copy = must_exist(strndup(fresh, limit));
    free(*text);
    *text = copy;
}

static struct task_track *task_at(const struct tracks *tracks, uint32_t host, int64_t id)
{
    return map_get(&tracks->tasks, host_key(host, id));
}

static void add_names(struct tracks *tracks, uint32_t host, const struct task_track *task)
{
    if (task->track.pid == task->track.tid) {
        const char *host_name = tracks->hosts.count > 1 ? map_get(&tracks->hosts, host) : NULL;
        struct buffer name = {0};
        if (host_name && host_name[0])
            buffer_format(&name, "%s: ", host_name);
        buffer_add_string(&name, task->command ? task->command : "process");
        render_track_name(&tracks->json, "process_name", task->track, buffer_string(&name));
        buffer_free(&name);
    }
    render_track_name(&tracks->json, "thread_name", task->track,
                      task->name ? task->name : "thread");
    if (task->has_schedule) {
        struct buffer name = {0};
        buffer_format(&name, "%s %jd: scheduler", task->name ? task->name : "thread",
                      (intmax_t)(task->track.tid % IDS_PER_HOST));
        render_track_name(&tracks->json, "thread_name", schedule_track(task->track), name.bytes);
        buffer_free(&name);
    }
    spool_add_fixed(tracks->spool, &tracks->json);
}

static void end_task(struct tracks *tracks, uint32_t host, struct task_track *task)
{
    if (!task)
        return;
    if (task->shown)
        add_names(tracks, host, task);
    free(task->command);
    free(task->name);
    free(task);
}

static void remove_task(struct tracks *tracks, uint32_t host, int64_t id)
{
    end_task(tracks, host, map_remove(&tracks->tasks, host_key(host, id)));
}

struct track track_of(const struct event *event)
{
    int64_t base = (int64_t)event->host * IDS_PER_HOST;
    return (struct track){base + (event->pid ? event->pid : event->tid), base + event->tid};
}

struct task_track *tracks_find(struct tracks *tracks, const struct event *event)
{
    struct task_track *task = task_at(tracks, event->host, event->tid);
    if (task)
        return task;
    task = allocate(1, sizeof *task);
    task->track = track_of(event);
    task->entered = NOT_KNOWN;
    task->shown = spool_has_room(tracks->spool);
    tracks->hidden_tasks += !task->shown;
    map_put(&tracks->tasks, host_key(event->host, event->tid), task);
    return task;
}

bool tracks_find_process(const struct tracks *tracks, const struct event *event,
                         struct track *track)
{
    const struct task_track *leader = task_at(tracks, event->host, event->pid);
    if (leader)
        *track = leader->track;
    return leader && leader->shown;
}

static void take_program(struct task_track *task, const struct event *event)
{
    const char *program = event_text(event, SLOT_COMMAND);
    if (!program[0])
        program = event_text(event, SLOT_EXECUTABLE);
    if (!program[0])
        return;
    struct buffer command = {0};
    add_command_line(&command, event, LONGEST_COMMAND);
    replace(&task->command, command.size ? buffer_string(&command) : program, SIZE_MAX);
    replace(&task->name, basename(program)[0] ? basename(program) : program, LONGEST_NAME);
    buffer_free(&command);
}

static void add_arrow(struct tracks *tracks, const char *name, const struct arrow_end *from,
                      const struct arrow_end *to)
{
    if (!spool_has_room(tracks->spool)) {
        tracks->hidden_arrows++;
        return;
    }
    render_arrow(&tracks->json, name, ++tracks->arrow_count, from, to);
    spool_add_fixed(tracks->spool, &tracks->json);
}

static void follow_birth(struct tracks *tracks, const struct event *event, int64_t time)
{
    remove_task(tracks, event->host, event->tid);
    struct task_track *task = tracks_find(tracks, event);
    int64_t creator_id = event->task.creator_tid;
    const struct task_track *creator = creator_id ? task_at(tracks, event->host, creator_id) : NULL;
    bool is_thread = task->track.pid != task->track.tid;
    const struct task_track *model = creator ? creator : task_at(tracks, event->host, event->pid);
    if (model && model->name)
        replace(&task->name, model->name, SIZE_MAX);
    if (model && model->command)
        replace(&task->command, model->command, SIZE_MAX);
    take_program(task, event);
    if (creator && creator->shown && task->shown) {
        const char *name = is_thread ? "new thread" : "fork";
        add_arrow(tracks, name, &(struct arrow_end){creator->track, time, "spawn"},
                  &(struct arrow_end){task->track, time, "start"});
    }
}

static void follow_exec(struct tracks *tracks, const struct event *event, int64_t time)
{
    struct task_track *task = tracks_find(tracks, event);
    const struct task_track *former = task_at(tracks, event->host, event->exec.former_tid);
    if (!former || !event->exec.former_tid)
        former = task;
    take_program(task, event);
    if (task->shown && former->shown) {
        int64_t began = former->entered >= 0 && former->entered < time ? former->entered : time;
        add_arrow(tracks, "exec", &(struct arrow_end){former->track, began, "exec"},
                  &(struct arrow_end){task->track, time, task->name ? task->name : "start"});
    }
    if (former != task)
        remove_task(tracks, event->host, event->exec.former_tid);
}

void tracks_follow(struct tracks *tracks, const struct event *event, int64_t time)
{
    if (event->kind == EVENT_START) {
        char *name = map_get(&tracks->hosts, event->host);
        replace(&name, event_text(event, SLOT_HOST), LONGEST_NAME);
        map_put(&tracks->hosts, event->host, name);
    } else if (event->kind == EVENT_TASK) {
        follow_birth(tracks, event, time);
    } else if (event->kind == EVENT_EXEC) {
        follow_exec(tracks, event, time);
    } else if (event->kind == EVENT_THREAD_NAME) {
        struct task_track *task = task_at(tracks, event->host, event->tid);
        if (task && event_text(event, SLOT_SUBJECT)[0])
            replace(&task->name, event_text(event, SLOT_SUBJECT), LONGEST_NAME);
    } else if (event->kind == EVENT_EXIT) {
        remove_task(tracks, event->host, event->tid);
    }
}

void tracks_finish(struct tracks *tracks)
{
    MAP_FOR_EACH (entry, &tracks->tasks)
        end_task(tracks, (uint32_t)(entry->key >> 32), entry->value);
    MAP_FOR_EACH (entry, &tracks->hosts)
        free(entry->value);
    map_free(&tracks->tasks);
    map_free(&tracks->hosts);
    buffer_free(&tracks->json);
}
