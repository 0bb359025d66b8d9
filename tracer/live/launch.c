/* Starting the command as a tracee. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/live/tracer.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static bool cannot_run(struct launch_report *report, const char *name, int error)
{
    report->exit_status = error == ENOENT ? NOT_FOUND : CANNOT_RUN;
    return FAIL(&report->failure, "cannot run %s: %s", name, strerror(error));
}

/* Searched for here and not by execvp, so that the trace begins with one execve that succeeds. */
static bool find_program(const char *name, struct buffer *path, struct launch_report *report)
{
    if (strchr(name, '/')) {
        buffer_add_string(path, name);
        return true;
    }
    bool denied = false;
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/usr/local/bin:/usr/bin:/bin"; *name; folder++) {
        int length = (int)strcspn(folder, ":");
        struct stat status;
        path->size = 0;
        buffer_format(path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (stat(path->bytes, &status) == 0 && !S_ISDIR(status.st_mode)) {
            if (access(path->bytes, X_OK) == 0)
                return true;
            denied = true;
        }
        folder += length;
        if (!*folder)
            break;
    }
    if (denied)
        return cannot_run(report, name, EACCES);
    report->exit_status = NOT_FOUND;
    return FAIL(&report->failure, "cannot run %s: no such command in PATH", name);
}

struct account {
    const char *name; /* NULL for UID:GID, which has no further groups. */
    uid_t uid;
    gid_t gid;
};

static bool read_ids(const char *text, struct account *user)
{
    char *colon, *end;
    unsigned long uid = strtoul(text, &colon, 10);
    if (!isdigit((unsigned char)text[0]) || *colon != ':' || !isdigit((unsigned char)colon[1]))
        return false;
    unsigned long gid = strtoul(colon + 1, &end, 10);
    *user = (struct account){NULL, (uid_t)uid, (gid_t)gid};
    return !*end && uid < UINT32_MAX && gid < UINT32_MAX;
}

static bool find_user(const char *name, struct account *user, struct failure *failure)
{
    if (geteuid() != 0)
        return FAIL(failure, "only root can use -u");
    if (strchr(name, ':'))
        return read_ids(name, user) || FAIL(failure, "-u takes a name or UID:GID; got '%s'", name);
    const struct passwd *entry = getpwnam(name);
    if (entry)
        *user = (struct account){name, entry->pw_uid, entry->pw_gid};
    return entry || FAIL(failure, "-u: there is no user called %s", name);
}

static bool become_user(const struct account *user)
{
    return (user->name ? initgroups(user->name, user->gid) : setgroups(0, NULL)) == 0 &&
           setgid(user->gid) == 0 && setuid(user->uid) == 0;
}

static void edit_environment(const struct live_options *options)
{
    for (size_t i = 0; i < options->environment.count; i++) {
        const char *edit = options->environment.items[i];
        if (strchr(edit, '='))
            putenv((char *)edit);
        else
            unsetenv(edit);
    }
}

/* As a shell does, with a script that has no #! line. */
static char **shell_command(char *path, char *const *command)
{
    ARRAY(char *) words = {0};
    ARRAY_PUSH(words, (char *)"/bin/sh");
    ARRAY_PUSH(words, path);
    do
        ARRAY_PUSH(words, *++command);
    while (*command);
    return words.items;
}

static bool is_text(const char *path)
{
    char start[256];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    return size >= 0 && !memchr(start, '\0', (size_t)size);
}

/* What is looked up before anything is started. */
struct launch {
    struct buffer path;
    struct account user;
};

static bool prepare(const struct live_options *options, struct launch *launch,
                    struct launch_report *report)
{
    return (!options->user || find_user(options->user, &launch->user, &report->failure)) &&
           find_program(options->command[0], &launch->path, report);
}

static bool execute(const struct live_options *options, struct launch *launch,
                    struct launch_report *report)
{
    char *path = buffer_string(&launch->path), **command = (char **)options->command;
    const char *name = command[0];
    if (options->user && !become_user(&launch->user))
        return FAIL(&report->failure, "cannot become %s: %m", options->user);
    edit_environment(options);
    if (options->command_name)
        command[0] = (char *)options->command_name;
    execv(path, command);

    int error = errno;
    if (error == ENOEXEC && !options->scripts_need_interpreter && is_text(path))
        execv("/bin/sh", shell_command(path, command));
    if (error == ENOENT && access(path, F_OK) == 0)
        failure_set(&report->failure, "cannot run %s: its interpreter is missing", name);
    return cannot_run(report, name, error);
}

static bool become_command(struct tracer *tracer, struct launch *launch)
{
    struct launch_report *report = tracer->launch_report;
    /* The filter goes first: root can install it without giving up setuid. */
    if (tracer->filter.size && !filter_install(&tracer->filter))
        return FAIL(&report->failure, "cannot install the seccomp filter: %m; use --no-seccomp");
    signals_restore(&tracer->signals);
    return execute(tracer->options, launch, report);
}

/* The tracer has met any error of prepare() first, and has said so. */
int live_become_command(const struct live_options *options, struct failure *failure)
{
    struct launch_report report = {.exit_status = 1};
    struct launch launch = {0};
    char byte;
    bool seized = TEMP_FAILURE_RETRY(read(options->caller.socket, &byte, 1)) == 1;
    if (prepare(options, &launch, &report) && seized && !execute(options, &launch, &report))
        failure_forward(failure, &report.failure);
    buffer_free(&launch.path);
    return report.exit_status;
}

/* The process waits for a byte: under the filter with no tracer, its calls would fail. */
static bool seize_root(struct tracer *tracer, pid_t pid, int go)
{
    struct failure *failure = &tracer->launch_report->failure;
    if (!tracer->mechanism->take_command(tracer, pid, failure))
        return false;
    if (write(go, "", 1) != 1)
        failure_set(failure, "cannot start the command: %m");
    return true;
}

static bool fork_and_seize(struct tracer *tracer, struct launch *launch)
{
    struct failure *failure = &tracer->launch_report->failure;
    int go[2];
    char byte;
    if (pipe2(go, O_CLOEXEC) != 0)
        return FAIL(failure, "cannot make a pipe: %m");
    pid_t child = fork();
    if (child == 0) {
        close(go[1]);
        if (read(go[0], &byte, 1) == 1)
            become_command(tracer, launch);
        _exit(1);
    }
    bool seized =
        child < 0 ? FAIL(failure, "cannot start a process: %m") : seize_root(tracer, child, go[1]);
    close(go[0]);
    close(go[1]);
    return seized;
}

bool launch_command(struct tracer *tracer)
{
    struct launch_report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tracer->launch_report = must_exist(report == MAP_FAILED ? NULL : report);

    const struct live_options *options = tracer->options;
    struct launch launch = {0};
    bool started =
        prepare(options, &launch, report) &&
        (options->caller.pid ? seize_root(tracer, options->caller.pid, options->caller.socket)
                             : fork_and_seize(tracer, &launch));
    buffer_free(&launch.path);
    return started;
}
