#include "tests/support/shell.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/buffer.h"
#include "tracer/arch/stamps.h"

enum { COMMAND_SECONDS = 600 };

static char scratch[PATH_MAX];
static ARRAY(char *) kept;

static const char *keep(char *text)
{
    ARRAY_PUSH(kept, text);
    return text;
}

/*
 * Criterion 2.4 loses some of its time limits, and ends only the test's own process. Each test
 * leads a process group, so this takes the command's children too.
 */
static void end_hung_test(int number)
{
    static const char message[] = "a command of this test hung, and is being killed\n";
    (void)number, (void)!write(STDERR_FILENO, message, sizeof message - 1);
    kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL);
}

/* The command starts with default signals and only three descriptors, as from a login shell. */
static int spawn_and_wait(char *const *words, FILE *out, FILE *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t child;
    int status = 0;
    cr_assert(posix_spawnp(&child, words[0], &actions, &attributes, words, environ) == 0);
    signal(SIGALRM, end_hung_test);
    alarm(COMMAND_SECONDS);
    cr_assert(waitpid(child, &status, 0) == child);
    alarm(0);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void enter_scratch(void)
{
    cr_assert(getenv("STCTRACE") && getenv("TRACEES"), "run the tests with `make test`");
    snprintf(scratch, sizeof scratch, "%s/stctrace-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    cr_assert(mkdtemp(scratch) && chmod(scratch, 0755) == 0 && chdir(scratch) == 0);
    setenv("LC_ALL", "C", 1);
    unsetenv("BXFI_MAP"); /* Criterion's own, which a child must not act on. */
}

void leave_scratch(void)
{
    spawn_and_wait((char *[]){"rm", "-rf", scratch, NULL}, stderr, stderr);
    for (size_t i = 0; i < kept.count; i++)
        free(kept.items[i]);
    kept.count = 0;
}

static const char *read_and_close(FILE *stream)
{
    struct buffer text = {0};
    rewind(stream);
    for (size_t got; (got = fread(buffer_room(&text, BUFSIZ), 1, BUFSIZ, stream)) > 0;)
        text.size += got;
    fclose(stream);
    return keep(buffer_string(&text));
}

static struct outcome run_formatted(bool must_succeed, const char *format, va_list arguments)
{
    char *command;
    cr_assert(vasprintf(&command, format, arguments) >= 0);
    keep(command);
    FILE *out = must_exist(tmpfile()), *err = must_exist(tmpfile());
    int status =
        spawn_and_wait((char *[]){"bash", "-o", "pipefail", "-c", command, NULL}, out, err);
    struct outcome outcome = {status, read_and_close(out), read_and_close(err)};
    cr_assert(status == 0 || !must_succeed, "status %d from: %s\n%.2000s\n%.4000s", status, command,
              outcome.out, outcome.err);
    return outcome;
}

struct outcome shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_formatted(false, format, arguments);
    va_end(arguments);
    return outcome;
}

struct outcome must_run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_formatted(true, format, arguments);
    va_end(arguments);
    return outcome;
}

const char *read_text(const char *path)
{
    FILE *stream = fopen(path, "r");
    cr_assert(stream, "cannot read %s", path);
    return read_and_close(must_exist(stream));
}

void write_text(const char *path, const char *text)
{
    FILE *stream = must_exist(fopen(path, "w"));
    cr_assert(fputs(text, stream) >= 0);
    cr_assert(fclose(stream) == 0);
}

int count_lines(const char *text)
{
    int lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

const char *csv_columns(const char *path, const char *words)
{
    return must_run("awk -f \"$SOURCE/tests/support/columns.awk\" '%s' %s", path, words).out;
}

const char *csv_cell(const char *path, const char *key_column, const char *key, const char *column)
{
    char words[PATH_MAX];
    snprintf(words, sizeof words, "'%s~%s' %s", key_column, key, column);
    char *cells = (char *)csv_columns(path, words);
    return *cells ? strsep(&cells, "\n") : NULL;
}

long long csv_number(const char *path, const char *key_column, const char *key, const char *column)
{
    const char *cell = csv_cell(path, key_column, key, column);
    cr_assert(cell, "%s has no row for %s", path, key);
    return cell ? strtoll(cell, NULL, 10) : 0;
}

long long json_file_integer(const char *path, const char *key)
{
    json_error_t error;
    json_t *document = json_load_file(path, 0, &error);
    cr_assert(document, "%s: %s", path, error.text);
    cr_assert(json_is_integer(json_object_get(document, key)), "%s has no integer %s", path, key);
    long long value = json_integer_value(json_object_get(document, key));
    json_decref(document);
    return value;
}

void run_shell_test(const char *suite, const char *name)
{
    setenv("HAS_FAST_PATH", stamps_usable() ? "yes" : "", 1);
    struct outcome outcome = shell("\"$SOURCE/tests/support/run_test.sh\" %s %s", suite, name);
    if (access("failed", F_OK) == 0)
        cr_assert_fail("%s", read_text("failed"));
    cr_assert(outcome.status == 0, "status %d: %s", outcome.status, outcome.err);
    if (access("skipped", F_OK) == 0) {
        char reason[256];
        snprintf(reason, sizeof reason, "%s", read_text("skipped"));
        leave_scratch(); /* Criterion runs no .fini after a skip. */
        cr_skip_test("%s", reason);
    }
}
