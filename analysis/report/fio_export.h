/* --export-fio: the accesses to stored files, as a version 2 iolog. */
#pragma once

#include "analysis/stats/tally.h"
#include "stctrace/output_file.h"

/* Actions wait in `spool` until the end, when each file's last name is known. */
struct fio_export {
    struct output_file file;
    FILE *spool;
};

bool fio_export_open(struct fio_export *export, const char *path, struct failure *failure);
void fio_export_add(struct fio_export *export, const struct tally *tally, const struct event *event,
                    const struct effect *effect);
bool fio_export_commit(struct fio_export *export, const struct model *model,
                       struct failure *failure);
void fio_export_close(struct fio_export *export);
