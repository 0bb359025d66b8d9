#include "tracer/ebpf/programs.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stctrace/units.h"
#include "tracer/ebpf/libbpf.h"
#include "tracer/proc/procfs.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum { USUAL_RING = 64 << 20, SMALLEST_RING = 1 << 16 };

struct libbpf libbpf;

/* In the order of attaching. One with a rival is used only where the kernel lacks that. */
static const struct hook {
    const char *program, *tracepoint, *rival;
    enum program_group group;
    bool optional;
} hooks[] = {
    {"on_exit", "sched_process_exit", NULL, PROGRAMS_ALWAYS, false},
    {"on_exec", "sched_process_exec", NULL, PROGRAMS_ALWAYS, false},
    {"on_new_task", "task_newtask", NULL, PROGRAMS_ALWAYS, false},
    {"on_switch", "sched_switch", NULL, PROGRAMS_ALWAYS, false},
    {"on_call_return", "sys_exit", NULL, PROGRAMS_ALWAYS, false},
    {"on_call_entry", "sys_enter", NULL, PROGRAMS_ALWAYS, false},
    {"on_signal", "signal_deliver", NULL, PROGRAMS_FOR_SIGNALS, false},
    {"on_completion", "io_uring_complete", NULL, PROGRAMS_FOR_REQUESTS, false},
    {"on_submission", "io_uring_submit_req", NULL, PROGRAMS_FOR_REQUESTS, true},
    {"on_submission_of_old", "io_uring_submit_sqe", "io_uring_submit_req", PROGRAMS_FOR_REQUESTS,
     false},
    {"on_disk_complete", "block_rq_complete", NULL, PROGRAMS_FOR_DISKS, false},
    {"on_disk_issue", "block_rq_issue", NULL, PROGRAMS_FOR_DISKS, false},
    {"on_disk_start", "block_io_start", NULL, PROGRAMS_FOR_DISKS, true},
    {"on_disk_insert", "block_rq_insert", "block_io_start", PROGRAMS_FOR_DISKS, false},
    {"on_wakeup", "sched_wakeup", NULL, PROGRAMS_FOR_TIMELINES, false},
    {"on_fault", "page_fault_user", NULL, PROGRAMS_FOR_TIMELINES, false},
};

static bool check_machine(struct failure *failure)
{
    uint64_t rights = proc_status(getpid(), "CapEff", 16);

    if (ebpf_image_end - ebpf_image == 0)
        return FAIL(failure, "--ebpf is not in this build, which was made without clang");

    if (!(rights >> CAP_SYS_ADMIN & 1) && !(rights >> CAP_BPF & rights >> CAP_PERFMON & 1))
        return FAIL(failure, "--ebpf needs root, or the capabilities CAP_BPF and CAP_PERFMON");
    if (access(KERNEL_TYPES, R_OK) != 0)
        return FAIL(failure, "--ebpf needs the kernel's BTF, and cannot read " KERNEL_TYPES ": %m");
    return library_load("libbpf.so.1", LIBBPF_FUNCTIONS(LIBRARY_NAME), &libbpf) ||
           FAIL(failure, "--ebpf needs the library libbpf; install libbpf1");
}

static int print_library_message(enum libbpf_print_level level, const char *format, va_list values)
{
    return level == LIBBPF_WARN ? vfprintf(stderr, format, values) : 0;
}

uint32_t programs_find_tracepoint(const struct programs *programs, const char *name)
{
    char type[256];
    snprintf(type, sizeof type, "btf_trace_%s", name);
    int id = libbpf.btf__find_by_name_kind(programs->kernel_types, type, BTF_KIND_TYPEDEF);
    return id > 0 ? (uint32_t)id : 0;
}

static struct bpf_program *program_called(const struct programs *programs, const char *name)
{
    return libbpf.bpf_object__find_program_by_name(programs->object, name);
}

static struct bpf_program *probe_program(const struct programs *programs, unsigned slot)
{
    char name[32];
    snprintf(name, sizeof name, "probe_%u", slot);
    return program_called(programs, name);
}

static struct bpf_map *map_called(const struct programs *programs, const char *name)
{
    return libbpf.bpf_object__find_map_by_name(programs->object, name);
}

static void choose_programs(struct programs *programs, unsigned groups, bool used[COUNT_OF(hooks)])
{
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        const struct hook *hook = &hooks[i];
        bool wanted = groups & hook->group &&
                      !(hook->rival && programs_find_tracepoint(programs, hook->rival));
        used[i] = wanted && programs_find_tracepoint(programs, hook->tracepoint);
        programs->incomplete_groups |= wanted && !used[i] && !hook->optional ? hook->group : 0;
        libbpf.bpf_program__set_autoload(program_called(programs, hook->program), used[i]);
    }
    for (unsigned slot = 0; slot < PROBE_SLOTS; slot++)
        libbpf.bpf_program__set_autoload(probe_program(programs, slot),
                                         groups & PROGRAMS_FOR_PROBES);
}

static size_t choose_ring_size(void)
{
    const char *given = getenv("STCTRACE_EBPF_RING");
    uint64_t wanted = USUAL_RING;
    size_t size = SMALLEST_RING;
    if (given)
        parse_size(given, &wanted, NULL);
    while (size < wanted && size < 1U << 30)
        size *= 2;
    return size;
}

static void *map_memory(const struct programs *programs, const char *map, size_t size,
                        int protection, size_t offset)
{
    void *memory = mmap(NULL, size, protection, MAP_SHARED,
                        libbpf.bpf_map__fd(map_called(programs, map)), (off_t)offset);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

static bool map_shared_memory(struct programs *programs)
{
    size_t page = (size_t)getpagesize();
    programs->counters =
        map_memory(programs, ".bss", sizeof *programs->counters, PROT_READ | PROT_WRITE, 0);
    programs->consumed = map_memory(programs, "ring", page, PROT_READ | PROT_WRITE, 0);
    programs->produced =
        map_memory(programs, "ring", page + 2 * programs->ring_size, PROT_READ, page);
    if (programs->produced)
        programs->data = (const char *)programs->produced + page;
    return programs->counters && programs->consumed && programs->produced;
}

static bool explain_load(struct failure *failure)
{
    if (errno == EPERM)
        return FAIL(failure,
                    "--ebpf is not permitted here: it needs the real root, not that of a user "
                    "namespace, and a container has to allow the bpf call");
    return FAIL(failure, "the kernel has refused the eBPF programs: %m; they need Linux 6.1 or "
                         "later, and STCTRACE_EBPF_LOG=1 shows more");
}

static bool load(struct programs *programs, struct kernel_settings *settings, unsigned groups,
                 struct failure *failure)
{
    struct stat namespace;
    bool used[COUNT_OF(hooks)];
    libbpf.libbpf_set_print(getenv("STCTRACE_EBPF_LOG") ? print_library_message : NULL);
    programs->kernel_types = libbpf.btf__load_vmlinux_btf();
    if (!programs->kernel_types)
        return FAIL(failure,
                    "--ebpf cannot use the kernel's BTF: %m; libbpf may be too old for it");
    programs->object =
        libbpf.bpf_object__open_mem(ebpf_image, (size_t)(ebpf_image_end - ebpf_image), NULL);
    if (!programs->object || stat("/proc/self/ns/pid", &namespace) != 0)
        return FAIL(failure, "--ebpf cannot start: %m");
    choose_programs(programs, groups, used);
    if (programs->incomplete_groups & PROGRAMS_ALWAYS)
        return FAIL(failure,
                    "--ebpf needs the tracepoints of calls and tasks, which this kernel lacks");
    settings->pid_namespace = namespace.st_ino;
    settings->ring_size = programs->ring_size = choose_ring_size();
    settings->sees_disk_starts =
        groups & PROGRAMS_FOR_DISKS && programs_find_tracepoint(programs, "block_io_start");
    if (libbpf.bpf_map__set_max_entries(map_called(programs, "ring"),
                                        (uint32_t)programs->ring_size) ||
        libbpf.bpf_map__set_initial_value(map_called(programs, ".rodata"), settings,
                                          sizeof *settings) ||
        libbpf.bpf_object__load(programs->object) || !map_shared_memory(programs))
        return explain_load(failure);
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        if (used[i] && !ARRAY_PUSH(programs->links, libbpf.bpf_program__attach(program_called(
                                                        programs, hooks[i].program))))
            return FAIL(failure, "--ebpf cannot attach to the tracepoint %s: %m",
                        hooks[i].tracepoint);
    programs->adopter = libbpf.bpf_program__attach(program_called(programs, "adopt_wanted"));
    return programs->adopter || explain_load(failure);
}

struct programs *programs_load(struct kernel_settings *settings, unsigned groups,
                               struct failure *failure)
{
    if (!check_machine(failure))
        return NULL;
    struct programs *programs = allocate(1, sizeof *programs);
    if (load(programs, settings, groups, failure))
        return programs;
    programs_destroy(programs);
    return NULL;
}

void programs_detach(struct programs *programs)
{
    while (programs->links.count)
        libbpf.bpf_link__destroy(programs->links.items[--programs->links.count]);
}

void programs_destroy(struct programs *programs)
{
    size_t page = (size_t)getpagesize();
    if (!programs)
        return;
    programs_detach(programs);
    libbpf.bpf_link__destroy(programs->adopter);
    if (programs->counters)
        munmap((void *)programs->counters, sizeof *programs->counters);
    if (programs->consumed)
        munmap((void *)programs->consumed, page);
    if (programs->produced)
        munmap((void *)programs->produced, page + 2 * programs->ring_size);
    libbpf.bpf_object__close(programs->object);
    libbpf.btf__free(programs->kernel_types);
    free(programs->links.items);
    free(programs);
}

/* It writes nothing. A read visits so many tasks, and then asks to be called again. */
static bool visit_tasks(const struct programs *programs)
{
    char nothing[8];
    ssize_t size = -1;
    int visit = libbpf.bpf_iter_create(libbpf.bpf_link__fd(programs->adopter));
    while (visit >= 0 && (size = read(visit, nothing, sizeof nothing)) < 0 && errno == EAGAIN)
        continue;
    if (visit >= 0)
        close(visit);
    return size == 0;
}

/* A thread that is not yet traced can start others, so visit again until nothing is new. */
bool programs_adopt(struct programs *programs, const pid_t *pids, size_t count, enum adoption how)
{
    int wanted = libbpf.bpf_map__fd(map_called(programs, "wanted"));
    bool working = true;
    for (size_t i = 0; i < count && working; i++)
        working = libbpf.bpf_map_update_elem(wanted, &pids[i], &(uint32_t){how}, BPF_ANY) == 0;
    uint32_t before;
    do {
        before = programs->counters->adopted;
        working = working && visit_tasks(programs);
    } while (working && how == ADOPT_RUNNING && before != programs->counters->adopted);
    for (size_t i = 0; i < count && working; i++)
        libbpf.bpf_map_delete_elem(wanted, &pids[i]);
    return working;
}

/* Only those of calls matter. Others also count the times that they would have met themselves. */
uint64_t programs_missed_runs(const struct programs *programs)
{
    static const char *const names[] = {"on_call_entry", "on_call_return"};
    uint64_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct bpf_prog_info info = {0};
        libbpf.bpf_obj_get_info_by_fd(libbpf.bpf_program__fd(program_called(programs, names[i])),
                                      &info, &(uint32_t){sizeof info});
        missed += info.recursion_misses;
    }
    return missed;
}

int programs_attach_probe(const struct programs *programs, unsigned slot, const char *tracepoint)
{
    return libbpf.bpf_raw_tracepoint_open(tracepoint,
                                          libbpf.bpf_program__fd(probe_program(programs, slot)));
}
