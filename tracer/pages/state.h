/* What the files of this folder share. */
#pragma once

#include "tracer/pages/pages.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/pagemap.h"

/* A mapping of a file, under --touches. */
struct followed_mapping {
    uint64_t start, end;
    uint64_t exact_end; /* Up to here, a page is present only if it was touched. */
    uint64_t id;        /* Tells its pages from those of earlier mappings at that address. */
    bool shared;        /* So what is written reaches the file. */
    bool made_private;  /* The program asked for a shared one. */
};

struct touch_space {
    int userfaultfd, pagemap;                /* -1 if there is none. */
    ARRAY(struct followed_mapping) mappings; /* By address. */
    struct map touched;   /* By page: its mapping's id, and below that a bit for each direction. */
    struct map undecided; /* By thread: its last fault, if that may be the first half of a write. */
    uint64_t mapping_count;
};

struct fault {
    uint64_t ip;
    uint32_t pid, tid;
    int64_t time;
    uint64_t address;
};

struct pages {
    struct tracees *tracees;
    struct capture *capture;
    page_spans spans;
    ARRAY(uint64_t) runs;
    int64_t next_survey;

    bool touches; /* They were asked for, and this kernel allows them. */
    int touch_error;
    struct faults *faults;
    ARRAY(struct fault) batch;
};

/* scans.c. Reports the pages of the mappings of files in a range. */
void scan_range(struct pages *pages, struct tracee *task, uint64_t start, uint64_t end,
                enum page_news news);

/* registration.c. Returns 0, or why --touches cannot work here. */
int registration_try(void);
enum remote_outcome registration_begin(struct pages *pages, struct tracee *task);
void registration_edit_map(struct tracee *task);
void registration_after_call(struct pages *pages, struct tracee *task, int64_t result);
void registration_forget(struct touch_space *space, uint64_t start, uint64_t end);

/* From now on the range's present pages are only a bound. */
void registration_spoil(struct touch_space *space, uint64_t start, uint64_t end);

/* The first that ends after the address, or NULL. */
struct followed_mapping *followed_from(const struct touch_space *space, uint64_t address);

/* touches.c */
void touches_take_faults(struct pages *pages);
void touches_decide(struct pages *pages, struct space *space, int64_t before, uint64_t start,
                    uint64_t end);

/* Sends the touches in a span of a mapping that no fault has shown. */
void touches_take_span(struct pages *pages, struct tracee *task,
                       const struct followed_mapping *mapping, struct page_span span);

/* faults.c: perf's samples of page faults. `faults` starts as NULL. Returns 0, or an error. */
int faults_follow(struct faults **faults, pid_t tid);

/* Appends the new ones to pages->batch, in no order. Returns whether some were lost. */
bool faults_collect(struct pages *pages);
void faults_destroy(struct faults *faults);
