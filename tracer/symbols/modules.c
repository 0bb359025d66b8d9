#include "tracer/symbols/modules.h"

#include "stctrace/frame_modules.h"
#include "tracer/symbols/cfi_unwinder.h"
#include "tracer/symbols/mapped_binary.h"

/* Enough for the tools that a build runs again and again, and not for each test that it makes. */
enum { MOST_IDLE_MODULES = 48 };

void modules_init(struct modules *modules)
{
    *modules = (struct modules){.unwinder = native_unwinder_create(),
                                .generated.name = copy_string(MODULE_GENERATED)};
    TAILQ_INIT(&modules->idle);
}

static void load(struct modules *modules, struct module *module, const struct mapped_binary *found)
{
    module->loaded = true;
    module->binary = mapped_binary_load(found);
    if (!module->binary)
        return;
    module->sources = source_index_open(module->binary);
    module->python = cpython_find(module->binary);
    module->unwind_table = native_unwinder_add(modules->unwinder, module->binary);
    module->frame_rules = dwarf_getcfi_elf(binary_elf(module->binary));
}

static void unload(struct module *module)
{
    if (module->frame_rules)
        dwarf_cfi_end(module->frame_rules);
    unwind_table_free(&module->unwind_table);
    source_index_close(module->sources);
    binary_close(module->binary);
    *module = (struct module){.name = module->name, .sites = module->sites};
}

static void forget(struct module *module)
{
    unload(module);
    map_free(&module->sites);
    free(module->name);
}

void modules_free(struct modules *modules)
{
    MAP_FOR_EACH (entry, &modules->by_version) {
        forget(entry->value);
        free(entry->value);
    }
    forget(&modules->generated);
    map_free(&modules->by_version);
    native_unwinder_destroy(modules->unwinder);
}

static void end_idleness(struct modules *modules, struct module *module)
{
    TAILQ_REMOVE(&modules->idle, module, idle_link);
    modules->idle_count--;
}

struct module *modules_acquire(struct modules *modules, pid_t tid,
                               const struct proc_mapping *mapping)
{
    if (!proc_mapping_is_file(mapping) && strcmp(mapping->name, "[vdso]") != 0)
        return &modules->generated;
    struct mapped_binary found = mapped_binary_find(tid, mapping);
    struct module *module = map_get(&modules->by_version, found.version);
    if (!module) {
        module = allocate(1, sizeof *module);
        module->name = copy_string(mapping->name);
        map_put(&modules->by_version, found.version, module);
    }
    if (!module->loaded)
        load(modules, module, &found);
    else if (module->users == 0)
        end_idleness(modules, module);
    module->users++;
    mapped_binary_release(&found);
    return module;
}

void modules_release(struct modules *modules, struct module *module)
{
    if (module == &modules->generated || --module->users > 0)
        return;
    TAILQ_INSERT_TAIL(&modules->idle, module, idle_link);
    if (++modules->idle_count > MOST_IDLE_MODULES) {
        struct module *oldest = TAILQ_FIRST(&modules->idle);
        end_idleness(modules, oldest);
        unload(oldest);
    }
}

bool module_step(struct modules *modules, struct module *module, uint64_t offset,
                 struct page_cache *memory, struct frame_registers *registers)
{
    uint64_t address;
    if (!module->binary || !binary_address_of_offset(module->binary, offset, &address))
        return false;
    if (native_unwinder_step(modules->unwinder, &module->unwind_table, address, memory,
                             registers) ||
        cfi_unwinder_step(module->frame_rules, address, memory, registers))
        return true;
    return module->sources && cfi_unwinder_step(dwarf_getcfi(source_index_dwarf(module->sources)),
                                                address, memory, registers);
}
