/* An output must not overwrite an input, nor another output. */
#include "stctrace/output_file.h"
#include "tracer/cli/outputs.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_regular_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && stat(first, &a) == 0 && S_ISREG(a.st_mode) &&
           stat(strcmp(second, "-") == 0 ? "/dev/stdin" : second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* With its links resolved, as far as it exists. The caller frees it. */
static char *canonical_name(const char *path, int links_left)
{
    char *name = realpath(path, NULL), target[PATH_MAX] = "";
    if (name)
        return name;
    char *folder = copy_string(path), *last = copy_string(path);
    const char *above = dirname(folder);
    if (strcmp(above, path) == 0) {
        name = copy_string(path);
    } else if (links_left && readlink(path, target, sizeof target - 1) > 0) {
        char *followed = target[0] == '/' ? copy_string(target) : join_path(above, target);
        name = canonical_name(followed, links_left - 1);
        free(followed);
    } else {
        char *resolved = canonical_name(above, links_left);
        name = join_path(resolved, basename(last));
        free(resolved);
    }
    free(folder);
    free(last);
    return name;
}

/* A device can take several outputs, and a folder several kinds. */
static bool collide(const char *file, const char *other, bool (*other_holds)(const char *name))
{
    enum { MOST_LINKS = 40 };
    struct stat status;
    if (!file || !other || (stat(file, &status) == 0 && !S_ISREG(status.st_mode)))
        return false;
    char *name = canonical_name(file, MOST_LINKS), *other_name = canonical_name(other, MOST_LINKS);
    bool same = strcmp(name, other_name) == 0 || same_regular_file(file, other) ||
                (other_holds && other_holds(strrchr(name, '/') ? strrchr(name, '/') + 1 : name) &&
                 strcmp(dirname(name), other_name) == 0);
    free(name);
    free(other_name);
    return same;
}

bool outputs_check_names(const struct options *options, struct failure *failure)
{
    const char *listing = options->listing.output;
    const char *files[] = {listing && !strchr("|!", listing[0]) ? listing : NULL,
                           options->recording,
                           options->timeline,
                           options->manifest,
                           options->analysis.references_export,
                           options->analysis.fio_export};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (size_t input = 0; input < options->replay.path_count; input++)
            if (same_regular_file(files[i], options->replay.paths[input]))
                return FAIL(failure, "%s is being replayed; give the output another name",
                            files[i]);
        bool taken = collide(files[i], options->analysis.folder, report_has_file) ||
                     collide(files[i], options->ctf, ctf_has_file);
        for (size_t other = 0; other < i; other++)
            taken |= collide(files[i], files[other], NULL);
        if (taken)
            return FAIL(failure, "two outputs would be written to %s; give one another name",
                        files[i]);
    }
    return true;
}
