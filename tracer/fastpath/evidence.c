#include "tracer/fastpath/evidence.h"

#include "tracer/live/memory.h"
#include "tracer/live/stat_layouts.h"

void evidence_from_record(struct evidence *evidence, const struct exit_record *record, size_t size)
{
    evidence->logged = true;
    evidence->result = record->result;
    if (size < EXTRA_TEXT)
        return;
    size_t path_size = *(const volatile uint32_t *)&record->path_size;
    size_t name_size = *(const volatile uint32_t *)&record->name_size;
    if (EXTRA_TEXT + path_size + name_size > size)
        return;
    evidence->extras = record;
    evidence->path_size = path_size;
    evidence->name_size = name_size;
}

static uint64_t pointer_in(const struct evidence *evidence, int slot)
{
    return slot < 0 ? 0 : evidence->task->call.event.args[slot];
}

struct copy {
    uint64_t address;
    const char *bytes;
    size_t size;
};

static size_t read_copies(const struct evidence *evidence, uint64_t address, void *out, size_t size)
{
    const struct rule *rule = evidence->rule;
    if (!evidence->extras)
        return 0;
    bool outputs =
        evidence->result >= 0 && (evidence->phase == PHASE_EXIT || (rule->flags & RULE_COPIES));
    const struct copy copies[] = {
        {pointer_in(evidence, rule->out_slot), evidence->extras->out, outputs ? rule->out_size : 0},
        {pointer_in(evidence, rule->out2_slot), evidence->extras->out2,
         outputs ? rule->out_size : 0},
        {pointer_in(evidence, rule->path_slot), evidence->extras->text, evidence->path_size},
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

static size_t read_evidence(void *context, uint64_t address, void *out, size_t size)
{
    const struct evidence *evidence = context;
    size = evidence->logged ? read_copies(evidence, address, out, size)
                            : memory_read(evidence->task, address, out, size);

    /* A copy call has advanced its offsets by what it returned. */
    uint64_t offset;
    if (evidence->phase == PHASE_ENTRY && (evidence->rule->flags & RULE_COPIES) &&
        evidence->result > 0 && size == sizeof offset) {
        memcpy(&offset, out, size);
        offset -= (uint64_t)evidence->result;
        memcpy(out, &offset, size);
    }
    return size;
}

struct memory_reader evidence_reader(struct evidence *evidence, enum call_phase phase)
{
    evidence->phase = phase;
    return (struct memory_reader){.read = read_evidence, .context = evidence};
}

bool evidence_opened_file(const struct evidence *evidence, struct file_identity *identity,
                          struct found_file *file)
{
    const struct exit_record *extras = evidence->extras;
    if (!extras || !evidence->name_size)
        return false;
    *identity = identity_from_stat(CALL_fstat, ABI_X86_64, extras->out);
    union handle_room room;
    memcpy(&room, extras->handle, sizeof extras->handle);
    if (extras->handle_result == 0 && room.handle.handle_bytes <= MAX_HANDLE)
        identity_set_generation(identity, &room.handle);
    *file = (struct found_file){extras->text + evidence->path_size, evidence->name_size, identity};
    return true;
}
