#include "analysis/report/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/blocks/parallel.h"
#include "analysis/report/offset_figure.h"
#include "stctrace/output_file.h"
#include "stctrace/system.h"

enum { DRAWN_FIGURES = FIGURE_COUNT + 1 }; /* The last is that of offsets. */

struct drawing {
    const struct block_results *results;
    struct figure figures[DRAWN_FIGURES];
    struct failure failures[DRAWN_FIGURES];
    atomic_bool no_gnuplot;
};

struct file_name {
    char text[64];
};

static struct file_name name_of(const struct figure *figure, const char *extension)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", figure->name, extension);
    return name;
}

static bool write_input(const struct figure *figure, const struct block_results *results,
                        bool script, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, results->options->given->folder,
                     name_of(figure, script ? "gp" : "dat").text, failure))
        return false;
    (script ? gnuplot_write_script : gnuplot_write_data)(file.stream, figure, results);
    return output_commit(&file, failure);
}

/* Returns 0 or an errno. */
static int spawn_gnuplot(pid_t *pid, const char *folder, char *script, int picture, int messages)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, picture, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

#if defined __GLIBC__ && __GLIBC_MINOR__ < 29 /* Its spawn cannot change the folder. */
    char *arguments[] = {"env",  "-C", (char *)folder, "gnuplot", "--default-settings",
                         script, NULL};
#else
    char *arguments[] = {"gnuplot", "--default-settings", script, NULL};
    posix_spawn_file_actions_addchdir_np(&actions, folder);
#endif
    int error = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool ended_well(pid_t pid)
{
    int status = 0; /* It stays so where SIGCHLD is ignored, and there is no status to have. */
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status == 0;
}

static void report_last_message(int messages, const char *script, struct failure *failure)
{
    char text[4096];
    ssize_t length = pread(messages, text, sizeof text - 1, 0);
    while (length > 0 && text[length - 1] == '\n')
        length--;
    text[length > 0 ? length : 0] = '\0';
    const char *line = strrchr(text, '\n');
    failure_set(failure, "gnuplot failed on %s: %s", script,
                line      ? line + 1
                : text[0] ? text
                          : "it gave no reason");
}

static bool keep_picture(int picture, const char *folder, const char *name, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, name, failure))
        return false;
    char bytes[1 << 14];
    ssize_t size;
    for (off_t offset = 0; (size = pread(picture, bytes, sizeof bytes, offset)) > 0; offset += size)
        fwrite(bytes, 1, (size_t)size, file.stream);
    return output_commit(&file, failure);
}

/* gnuplot does not notice a full disk, so it draws into memory. */
static void run_gnuplot(struct drawing *drawing, const struct figure *figure,
                        struct failure *failure)
{
    const struct analysis_options *given = drawing->results->options->given;
    struct file_name script = name_of(figure, "gp");
    int picture = memfd_create("picture", MFD_CLOEXEC);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t pid = 0;
    int error = picture < 0 || messages < 0
                    ? errno
                    : spawn_gnuplot(&pid, given->folder, script.text, picture, messages);
    errno = error;
    if (error == ENOENT)
        drawing->no_gnuplot = true;
    else if (error)
        failure_set(failure, "cannot run gnuplot: %m");
    else if (!ended_well(pid) || lseek(picture, 0, SEEK_END) <= 0)
        report_last_message(messages, script.text, failure);
    else
        keep_picture(picture, given->folder, name_of(figure, given->figures).text, failure);
    close(picture);
    close(messages);
}

static void draw(void *context, size_t index)
{
    struct drawing *drawing = context;
    const struct figure *figure = &drawing->figures[index];
    struct failure *failure = &drawing->failures[index];
    if (write_input(figure, drawing->results, false, failure) &&
        write_input(figure, drawing->results, true, failure))
        run_gnuplot(drawing, figure, failure);
}

bool gnuplot_write_figures(const struct results *report, const struct block_results *results,
                           struct failure *failure)
{
    struct drawing drawing = {.results = results};
    figures_build(drawing.figures, results);
    offset_figure_build(&drawing.figures[FIGURE_COUNT], report);
    run_in_parallel(draw, &drawing, DRAWN_FIGURES, MAX_REFERENCES, 0);
    figures_free(drawing.figures);
    figure_free(&drawing.figures[FIGURE_COUNT]);
    if (drawing.no_gnuplot)
        fputs("stctrace: --figures needs gnuplot (on Debian, install gnuplot-nox); the scripts and "
              "data for it were written\n",
              stderr);
    for (size_t i = 0; i < DRAWN_FIGURES; i++)
        if (!failure_forward(failure, &drawing.failures[i]))
            return false;
    return true;
}
