/* Starting the command as a tracee. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

static bool find_user(const char *name, struct passwd **user, struct failure *failure)
{
    if (geteuid() != 0)
        return FAIL(failure, "only root can use -u");
    *user = getpwnam(name);
    return *user || FAIL(failure, "-u: there is no user called %s", name);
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

static bool become_command(struct tracer *tracer, char *path, const struct passwd *user)
{
    struct launch_report *report = tracer->launch_report;
    char *const *command = tracer->options->command;
    edit_environment(tracer->options);
    /* The filter goes first: root can install it without giving up setuid. */
    if (tracer->filter.size && !filter_install(&tracer->filter))
        return FAIL(&report->failure, "cannot install the seccomp filter: %m; use --no-seccomp");
    if (user && (initgroups(user->pw_name, user->pw_gid) != 0 || setgid(user->pw_gid) != 0 ||
                 setuid(user->pw_uid) != 0))
        return FAIL(&report->failure, "cannot become %s: %m", user->pw_name);
    signals_restore(&tracer->signals);
    execv(path, command);

    int error = errno;
    if (error == ENOEXEC && is_text(path))
        execv("/bin/sh", shell_command(path, command));
    if (error == ENOENT && access(path, F_OK) == 0)
        failure_set(&report->failure, "cannot run %s: its interpreter is missing", command[0]);
    return cannot_run(report, command[0], error);
}

/* The child waits until it is seized: under the filter with no tracer, its calls would fail. */
static bool fork_and_seize(struct tracer *tracer, char *path, const struct passwd *user)
{
    struct failure *failure = &tracer->launch_report->failure;
    int go[2];
    char byte = 0;
    if (pipe2(go, O_CLOEXEC) != 0)
        return FAIL(failure, "cannot make a pipe: %m");
    pid_t child = fork();
    if (child == 0) {
        close(go[1]);
        if (read(go[0], &byte, 1) == 1)
            become_command(tracer, path, user);
        _exit(1);
    }
    if (child < 0) {
        failure_set(failure, "cannot start a process: %m");
    } else if (!seize_task(tracer, child)) {
        explain_refusal(child, errno, failure);
    } else {
        struct tracee *root = task_add(tracer, child);
        task_stand_alone(tracer, root, child);
        root->filtered = tracer->filter.size > 0;
        tracer->tracees.root = child;
        if (!root->filtered)
            stop_request(root); /* Only from a stop can it be told to stop on every call. */
        if (write(go[1], &byte, 1) != 1)
            failure_set(failure, "cannot start the command: %m");
    }
    close(go[0]);
    close(go[1]);
    return tracer->tracees.root != 0;
}

bool launch_command(struct tracer *tracer)
{
    struct launch_report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tracer->launch_report = must_exist(report == MAP_FAILED ? NULL : report);

    const struct live_options *options = tracer->options;
    struct buffer path = {0};
    struct passwd *user = NULL;
    bool started = (!options->user || find_user(options->user, &user, &report->failure)) &&
                   find_program(options->command[0], &path, report) &&
                   fork_and_seize(tracer, buffer_string(&path), user);
    buffer_free(&path);
    return started;
}
