/* The model's insides, for the files of this folder. */
#pragma once

#include "analysis/model/model.h"

struct working_directory {
    uint32_t references;
    struct link *link;
};

/* What a call took hold of on entry. Other threads may change the table before it ends. */
struct pending_call {
    bool active;
    enum call_id call;
    uint64_t entered_at;
    struct open_file *open[2];
    bool moves[2];
    struct open_file *writes; /* One of `open`. */
    struct link *directory[2];
    bool has_step; /* A request got it at its submission. */
    enum step step;
    struct process *requester; /* Of a request on a stored file. */
    bool applied_early;        /* Its descriptors have been closed, or sent. */
    ARRAY(struct closed_descriptor) closed;
};

/* When a thread entered one probed function, for each time that it has not yet returned. */
struct entry_times {
    ARRAY(int64_t) ring;
    uint64_t depth;
};

struct task {
    int32_t tid;
    uint16_t mount_namespace;
    uint32_t family; /* Tasks of different ones have no descriptor in common. */
    struct trace *trace;
    struct process *process;
    struct task *next, **back; /* In the process's list. */
    struct descriptor_table *table;
    struct working_directory *cwd;
    struct address_space *space;
    struct pending_call pending;
    struct map own; /* What it opened itself, kept while a log has shown no clone. */
    ARRAY(struct entry_times) inside; /* By the function's index. */
};

/* An open file inside a message that has not been received. */
struct passed_file {
    struct open_file *open;
    struct link *socket;
    uint64_t message;
};

/* One live run, log or recording. */
struct trace {
    struct machine *machine;
    uint64_t promises;
    struct map tasks, processes;
    struct map requests;                  /* A struct pending_call for each that is in flight. */
    struct descriptor_table *fixed_files; /* Of all its rings. */

    /* The rest makes up for what a log leaves out. */
    struct link *first_cwd;
    uint32_t origins;     /* Tasks that came from nowhere. */
    struct map inherited; /* Open files by origin and descriptor. */
    struct map latest;    /* The open file last put under each number, in any table of a family. */
    ARRAY(struct passed_file) passed;
    bool shows_close, shows_dup, shows_rename, shows_spawn;
};

struct model {
    uint64_t clock; /* Counts events. */
    struct map traces;
    ARRAY(struct machine *) machines;
    ARRAY(struct file *) files;
    ARRAY(struct process *) processes;
    ARRAY(struct frame *) frames;
    struct map frames_by_id;
    ARRAY(const char *) functions; /* That have probes. */
    struct arena arena;
    uint64_t unnamed_count;
    struct buffer pooled_name; /* Of the last that went into a pool. */
    struct doubts doubts;
    struct buffer text;

    /* The event in hand. */
    const struct event *event;
    struct task *task;
    uint32_t task_host;
    uint64_t entered_at;
    struct link *directory[2]; /* As they were on entry; NULL if the call had no EVENT_ENTER. */
    const struct pending_call *submitted; /* If it is a request that has a step already. */
    struct open_file *displaced;          /* By dup2. */
    struct effect effect;
    ARRAY(struct access) accesses;
    ARRAY(struct page_run) page_runs;
    struct activation activation;
    ARRAY(struct open_file *) held; /* Kept alive for the effect. */
};

static inline struct machine *current_machine(const struct model *model)
{
    return model->task->trace->machine;
}

static inline bool promised(const struct task *task, enum promise promise)
{
    return task->trace->promises & promise;
}

static inline struct descriptor_table *table_for(const struct task *task, int fd)
{
    return fd < FIRST_FIXED_FILE ? task->table : task->trace->fixed_files;
}

static inline struct access *add_access(struct model *model)
{
    model->effect.accesses = ARRAY_RESERVE(model->accesses, model->effect.access_count + 1);
    return &model->accesses.items[model->effect.access_count++];
}

static inline int event_fd(const struct event *event, enum role role)
{
    return (int)event_value(event, role, -1);
}

/* model.c */
void apply_call(struct model *model);

/* requests.c */
void apply_request(struct model *model);
void requests_destroy(struct model *model, struct trace *trace);

/* tasks.c */
struct trace *trace_of(struct model *model, const struct event *event);
void trace_destroy(struct model *model, struct trace *trace);
struct task *task_find(const struct model *model, uint32_t host, int32_t tid);
struct task *task_create(struct model *model, const struct event *event);
struct task *task_exec(struct model *model, const struct event *event);
void task_exit(struct model *model, struct task *task, const struct event *event);
void task_unshare(struct task *task, uint64_t flags);
void apply_unshare(struct model *model);

void recover_from_loss(struct model *model);

/* stacks.c */
void add_frame(struct model *model);
void pair_probe(struct model *model);

/* names.c */
bool describe_bound(struct model *model, int fd, struct descriptor_facts *facts);

/* pending.c */
void close_and_keep(struct task *task, int fd); /* In its pending call. */
void show_closed(struct model *model);          /* Puts those in the effect. */
void call_enter(struct model *model);
void call_resume(struct model *model);
void pending_end(struct model *model, struct pending_call *pending);

/* binding.c: which open file a descriptor stands for. */
struct open_file *bind_descriptor(struct model *model, int fd, int slot, bool exists);
/* It starts with no references: whoever keeps it takes one. */
struct open_file *open_file_create(struct model *model, struct link *link, uint64_t flags);
bool goes_by(const struct open_file *open, const struct attachment *name);
struct link *link_from_kernel(struct model *model, int slot, uint32_t index, bool fresh);
struct link *link_made_up(struct model *model, const char *name);
void install_descriptor(struct model *model, int fd, struct open_file *open, bool close_on_exec);
void describe_descriptor(struct model *model);

/* resolve.c: which file a path stands for. */
struct place {
    struct path *path;
    struct link *link; /* Set if the path led to a descriptor, as /proc/self/fd/3 does. */
};

struct link *directory_of(struct model *model, enum role path_role);
struct place resolve_argument(struct model *model, enum role path_role, bool follow);
void learn_location(struct model *model, struct path *guess, struct path *truth);
struct link *directory_link(struct machine *machine, struct path *path);

/* data_calls.c */
bool call_uses_position(const struct event *event, int side);
int call_changed_side(const struct event *event); /* Of the file that it may resize, or -1. */
void apply_read_or_write(struct model *model);
void step_at_submission(struct model *model);
void apply_socket_transfer(struct model *model, bool sends);
void apply_copy(struct model *model);
void apply_clone(struct model *model);
void apply_seek(struct model *model);
void apply_allocate(struct model *model);
void apply_unfinished(struct model *model);
void set_size(struct model *model, struct file *file, uint64_t size);
void observe_size(struct model *model, struct file *file, const struct file_identity *identity);

/* descriptor_calls.c */
void learn_alias(struct model *model, struct path *asked, const struct link *link);
void apply_open(struct model *model);
void apply_new_descriptor(struct model *model);
void apply_new_pair(struct model *model);
void apply_foreign_descriptor(struct model *model);
void apply_dup(struct model *model, bool close_on_exec);
void apply_fcntl(struct model *model);
void apply_ioctl(struct model *model);
void apply_close_range(struct model *model);

/* name_calls.c */
void apply_stat(struct model *model);
void apply_truncate(struct model *model);
void apply_rename(struct model *model);
void apply_link(struct model *model);
void apply_symlink(struct model *model);
void apply_unlink(struct model *model);
void apply_chdir(struct model *model);
void apply_not_found(struct model *model);

/* memory_calls.c */
void apply_map(struct model *model);
void apply_unmap(struct model *model);
void apply_remap(struct model *model);
void apply_sync_map(struct model *model);
void describe_mapping(struct model *model);
void locate_fault(struct model *model);

/* pages.c */
void apply_pages(struct model *model);
void apply_touch(struct model *model);

/* Adds to the effect what nobody has looked at of the mappings in a range. */
void end_mappings(struct model *model, struct address_space *space, uint64_t start, uint64_t end,
                  bool by_replacing);
void end_all_mappings(struct model *model);

/* sockets.c */
void apply_socket_call(struct model *model);
void learn_peer(struct model *model, const struct open_file *socket);

/* passing.c */
bool send_descriptors(struct model *model); /* False if the event shows none. */
void recall_descriptors(struct model *model);
void receive_descriptors(struct model *model);
