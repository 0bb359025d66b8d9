/* The fast path's beginning and end, for the trace and for each address space. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/fastpath/state.h"

/* Those that are outcome, that the stub adds, or that only the fast path has the tracer make. */
static void make_added_calls(void)
{
    char name[1];
    void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(page, 1, MADV_WIPEONFORK);
    madvise(page, 1, MADV_DONTFORK);
    madvise(page, 1, MADV_DONTDUMP);
    syscall(SYS_fstat, -1, NULL);
    if (readlink("", name, sizeof name) > 0)
        return;
    syscall(SYS_name_to_handle_at, -1, "", NULL, NULL, AT_EMPTY_PATH);
    (void)shmget(IPC_PRIVATE, 0, 0);
    (void)shmat(-1, NULL, 0);
    shmctl(-1, IPC_RMID, NULL);
    shmdt(NULL);
}

/* In a container the program inherits a filter from us. Errors are fine; a kill is not. */
static bool inherited_filter_spares_us(void)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    /* With no exit signal, so that it can be waited for even if SIGCHLD is ignored. */
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        make_added_calls();
        syscall(SYS_exit_group, 0);
    }
    int status;
    return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

struct fastpath *fastpath_create(struct tracees *tracees, struct capture *capture)
{
    const struct needs *needs = &capture->needs;
    struct fastpath *fastpath = allocate(1, sizeof *fastpath);
    fastpath->tracees = tracees;
    fastpath->capture = capture;
    if (!rules_build(needs, fastpath->rules) || !stamps_usable() || !inherited_filter_spares_us()) {
        free(fastpath);
        return NULL;
    }
    /* What -yy says of a socket can be found only while it is open. */
    fastpath->gate_files_only = needs->descriptor_names == NAMES_DETAILS;
    memcpy(fastpath->offered, fastpath->rules, sizeof fastpath->offered);
    stamp_clock_update(&fastpath->clock);
    return fastpath;
}

void fastpath_destroy(struct fastpath *fastpath)
{
    if (!fastpath)
        return;
    free(fastpath->lanes.items);
    free(fastpath->ready.items);
    free(fastpath);
}

struct exempt_addresses fastpath_exempt_addresses(void)
{
    return (struct exempt_addresses){(uint32_t)stub_address(stub_returned),
                                     (uint32_t)stub_address(stub_own_call_returned)};
}

struct fast_space *fastpath_copy_space(const struct fast_space *parent)
{
    if (!parent || (!parent->stub_mapped && !parent->shut_down))
        return NULL;
    struct fast_space *child = allocate(1, sizeof *child);
    child->shut_down = parent->shut_down;
    child->abandoned = parent->abandoned;
    child->stub_mapped = parent->stub_mapped;
    child->stub_ready = parent->stub_ready;
    for (size_t i = 0; i < parent->sites.count; i++)
        ARRAY_PUSH(child->sites, parent->sites.items[i]);
    for (size_t i = 0; i < parent->areas.count; i++)
        ARRAY_PUSH(child->areas, parent->areas.items[i]);
    return child;
}

void fastpath_free_space(struct fast_space *space)
{
    if (!space)
        return;
    if (space->shared)
        shmdt(space->shared);
    map_free(&space->hits);
    free(space->sites.items);
    free(space->areas.items);
    free(space);
}
