#include "tracer/fastpath/logged_memory.h"

#include "tracer/capture/stat_layouts.h"
#include "tracer/tracee/memory.h"

void memory_from_record(struct logged_memory *logged, const struct exit_record *record, size_t size)
{
    logged->logged = true;
    logged->result = record->result;
    if (size < EXTRA_TEXT)
        return;
    size_t path_size = *(const volatile uint32_t *)&record->path_size;
    size_t name_size = *(const volatile uint32_t *)&record->name_size;
    if (EXTRA_TEXT + path_size + name_size > size)
        return;
    logged->extras = record;
    logged->path_size = path_size;
    logged->name_size = name_size;
}

static uint64_t pointer_in(const struct logged_memory *logged, int slot)
{
    return slot < 0 ? 0 : logged->task->call.event.args[slot];
}

struct copy {
    uint64_t address;
    const char *bytes;
    size_t size;
};

static size_t read_copies(const struct logged_memory *logged, uint64_t address, void *out,
                          size_t size)
{
    const struct rule *rule = logged->rule;
    if (!logged->extras)
        return 0;
    bool outputs =
        logged->result >= 0 && (logged->phase == PHASE_EXIT || (rule->flags & RULE_COPIES));
    const struct copy copies[] = {
        {pointer_in(logged, rule->out_slot), logged->extras->out, outputs ? rule->out_size : 0},
        {pointer_in(logged, rule->out2_slot), logged->extras->out2, outputs ? rule->out_size : 0},
        {pointer_in(logged, rule->path_slot), logged->extras->text, logged->path_size},
    };
    for (const struct copy *copy = copies; copy < copies + COUNT_OF(copies); copy++) {
        uint64_t offset = address - copy->address;
        if (copy->address && offset < copy->size) {
            size = size < copy->size - offset ? size : copy->size - offset;
            memcpy(out, copy->bytes + offset, size);
            return size;
        }
    }
    return 0;
}

static size_t read_logged(void *context, uint64_t address, void *out, size_t size)
{
    const struct logged_memory *logged = context;
    size = logged->logged ? read_copies(logged, address, out, size)
                          : memory_read(logged->task, address, out, size);

    /* A copy call has advanced its offsets by what it returned. */
    uint64_t offset;
    if (logged->phase == PHASE_ENTRY && (logged->rule->flags & RULE_COPIES) && logged->result > 0 &&
        size == sizeof offset) {
        memcpy(&offset, out, size);
        offset -= (uint64_t)logged->result;
        memcpy(out, &offset, size);
    }
    return size;
}

struct memory_reader logged_reader(struct logged_memory *logged, enum call_phase phase)
{
    logged->phase = phase;
    return (struct memory_reader){.read = read_logged, .context = logged};
}

bool logged_opened_file(const struct logged_memory *logged, struct file_identity *identity,
                        struct found_file *file)
{
    const struct exit_record *extras = logged->extras;
    if (!extras || !logged->name_size)
        return false;
    *identity = identity_from_stat(CALL_fstat, ABI_X86_64, extras->out);
    union handle_room room;
    memcpy(&room, extras->handle, sizeof extras->handle);
    if (extras->handle_result == 0 && room.handle.handle_bytes <= MAX_HANDLE)
        identity_set_generation(identity, &room.handle);
    *file = (struct found_file){extras->text + logged->path_size, logged->name_size, identity};
    return true;
}
