/* Each site is worked out once, and the plan kept for every process that maps its file. */
#include "tracer/arch/capstone.h"
#include "tracer/capture/emit.h"
#include "tracer/fastpath/state.h"
#include "tracer/symbols/elf_files.h"
#include "tracer/symbols/mapped_binary.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>

enum { LARGEST_SEARCHED = 32 << 20 };

struct known_site {
    struct site site;
    bool fit, used;
};

struct file_plan *plan_for(struct fastpath *fastpath, pid_t tid, const struct proc_mapping *mapping)
{
    struct mapped_binary found = mapped_binary_find(tid, mapping);
    uint64_t key = found.version;
    mapped_binary_release(&found);
    struct file_plan *plan = map_get(&fastpath->plans, key);
    if (plan)
        return plan;
    map_put(&fastpath->plans, key, plan = allocate(1, sizeof *plan));
    struct buffer name = {0};
    struct proc_mapping next;
    if (proc_find_mapping(tid, mapping->end, &next, &name) && next.inode == mapping->inode &&
        next.protection == PROT_READ)
        plan->constants_size = next.end - next.start;
    buffer_free(&name);
    return plan;
}

static struct known_site *work_out(struct fastpath *fastpath, struct file_plan *plan,
                                   struct code_window window, uint64_t call)
{
    struct known_site *known = allocate(1, sizeof *known);
    map_put(&plan->by_offset, call, known);
    if (!capstone_library()) {
        emit_warning(fastpath->capture,
                     "every call stopped, for want of the Capstone library; install libcapstone%d",
                     CS_API_MAJOR);
        return known;
    }
    window.taken_pads = plan->pads.items;
    window.taken_pad_count = plan->pads.count;
    known->fit = site_plan(&window, call, &known->site);
    if (known->fit && known->site.pad.size)
        ARRAY_PUSH(plan->pads, known->site.pad.address);
    return known;
}

static struct address_range window_around(struct address_range code, uint64_t call)
{
    return (struct address_range){call - code.start > CODE_BEFORE ? call - CODE_BEFORE : code.start,
                                  code.end - call > CODE_AFTER ? call + CODE_AFTER : code.end};
}

const struct site *plan_learn(struct fastpath *fastpath, struct tracee *task,
                              const struct patched_text *text, uint64_t call)
{
    struct known_site *known = map_get(&text->plan->by_offset, call - text->bias);
    if (!known) {
        uint8_t bytes[CODE_BEFORE + CODE_AFTER];
        struct address_range around = window_around(text->range, call);
        size_t size = code_read_original(task, around.start, bytes, around.end - around.start);
        known = work_out(fastpath, text->plan,
                         (struct code_window){
                             .address = around.start - text->bias, .bytes = bytes, .size = size},
                         call - text->bias);
    }
    if (known->fit && !known->used)
        ARRAY_PUSH(text->plan->used, &known->site);
    known->used = true;
    return known->fit ? &known->site : NULL;
}

/* The file, since reading the task's pages would make them resident. */
static Elf *load_file(const struct tracee *task, const struct patched_text *text)
{
    struct buffer name = {0};
    struct proc_mapping mapping;
    Elf *elf = NULL;
    if (text->range.end - text->range.start <= LARGEST_SEARCHED &&
        proc_find_mapping(task->tid, text->range.start, &mapping, &name)) {
        struct mapped_binary found = mapped_binary_find(task->tid, &mapping);
        int fd =
            found.fd < 0 || found.unsafe
                ? -1
                : open(proc_numbered_path(getpid(), "fd", found.fd).text, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            elf = elf_load(fd);
            close(fd);
        }
        mapped_binary_release(&found);
    }
    buffer_free(&name);
    return elf;
}

/* `start` is where the section is in the file. */
static void search_section(struct fastpath *fastpath, struct file_plan *plan, uint64_t start,
                           const Elf_Data *data)
{
    const uint8_t *code = data->d_buf;
    int64_t number;
    for (size_t at = 0; site_search(code, data->d_size, &at, &number); at++) {
        if (map_get(&plan->by_offset, start + at) ||
            (number >= 0 && !has_rule(fastpath, (uint64_t)number)))
            continue;
        struct address_range around = window_around((struct address_range){0, data->d_size}, at);
        struct code_window window = {.address = start + around.start,
                                     .bytes = code + around.start,
                                     .size = around.end - around.start};
        const struct known_site *known = work_out(fastpath, plan, window, start + at);
        if (known->fit)
            ARRAY_PUSH(plan->found, &known->site);
    }
}

/* Some linkers put constants in the same mapping as code, and a constant may be a program. */
void plan_search(struct fastpath *fastpath, struct tracee *task, const struct patched_text *text)
{
    Elf *elf = text->plan->searched ? NULL : load_file(task, text);
    text->plan->searched = true;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (data && data->d_buf)
            search_section(fastpath, text->plan, header.sh_offset, data);
    }
    elf_end(elf);
}

void plans_free(struct fastpath *fastpath)
{
    MAP_FOR_EACH (entry, &fastpath->plans) {
        struct file_plan *plan = entry->value;
        MAP_FOR_EACH (site, &plan->by_offset)
            free(site->value);
        map_free(&plan->by_offset);
        free(plan->used.items);
        free(plan->found.items);
        free(plan->pads.items);
        free(plan);
    }
    map_free(&fastpath->plans);
}
