/* Traces tests/tracees/call_chain.c, built in many ways, and checks the stack of each write. */
#include <inttypes.h>
#include <unistd.h>

#include "stctrace/buffer.h"
#include "tests/support/shell.h"
#include "tracer/live/live.h"

#define CHAIN_SOURCE "\"$SOURCE/tests/tracees/call_chain.c\""

struct seen_frame {
    char *function, *module, *source;
    uint64_t caller, line, module_offset, function_offset;
    bool inlined;
};

struct stack_of_call {
    enum call_id call;
    uint32_t stack;
};

static ARRAY(struct seen_frame) frames; /* By id. */
static ARRAY(struct stack_of_call) calls;
static struct buffer text;

/* The writes of one run of call_chain, in order. */
enum { PLAIN, DEEP, HANDLER, THREAD, CHILD, FIRST_LIBRARY };

static char *keep(const struct event *event, int slot)
{
    const char *string = event_string(event, ATTACH_STRING, slot);
    return copy_string(string ? string : "?");
}

static void take_frame(const struct event *event)
{
    assert_number(event->frame.id, frames.count);
    cr_assert(event->frame.caller < event->frame.id);
    ARRAY_PUSH(frames, (struct seen_frame){keep(event, SLOT_FUNCTION), keep(event, SLOT_MODULE),
                                           keep(event, SLOT_SOURCE), event->frame.caller,
                                           event->frame.line, event->frame.module_offset,
                                           event->frame.function_offset, event->frame.inlined});
}

static void take_event(struct consumer *consumer, const struct event *event)
{
    (void)consumer;
    if (event->kind == EVENT_FRAME)
        take_frame(event);
    if (event->kind == EVENT_CALL && event->stack) {
        cr_assert(event->stack < frames.count);
        ARRAY_PUSH(calls, (struct stack_of_call){event->call, event->stack});
    }
}

static void want_stacks(struct consumer *consumer, struct needs *needs)
{
    (void)consumer;
    static const enum call_id wanted[] = {CALL_write, CALL_clock_gettime, CALL_clone3, CALL_clone};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        call_set_add(&needs->calls, wanted[i]);
        call_set_add(&needs->stacks, wanted[i]);
    }
}

static bool finish(struct consumer *consumer, struct failure *failure)
{
    (void)consumer, (void)failure;
    return true;
}

static void trace(const char *script)
{
    ARRAY_PUSH(frames, (struct seen_frame){0});
    buffer_format(&text, "exec >words; %s", script);
    char *command[] = {"/bin/sh", "-c", buffer_string(&text), NULL};
    struct consumer consumer = {.needs = want_stacks, .event = take_event, .finish = finish};
    struct live_outcome outcome = {0};
    struct failure failure = {0};
    cr_assert(live_run(&(struct live_options){.command = command}, &consumer, &outcome, &failure),
              "%s", failure.message);
    assert_number(outcome.exit_status, 0);
}

static void clean_up(void)
{
    for (size_t i = 0; i < frames.count; i++) {
        free(frames.items[i].function);
        free(frames.items[i].module);
        free(frames.items[i].source);
    }
    free(frames.items);
    free(calls.items);
    buffer_free(&text);
    leave_scratch();
}

TestSuite(stacks, .init = enter_scratch, .fini = clean_up);

static uint64_t stack_of(enum call_id call, int nth)
{
    for (size_t i = 0; i < calls.count; i++)
        if (calls.items[i].call == call && nth-- == 0)
            return calls.items[i].stack;
    cr_assert_fail("too few calls of %s have a stack", syscall_row(call)->name);
    return 0;
}

/* The functions from the innermost outwards, of modules whose names have `module` in them. */
static const char *chain(uint64_t stack, const char *module)
{
    text.size = 0;
    for (; stack; stack = frames.items[stack].caller)
        if (strstr(frames.items[stack].module, module))
            buffer_format(&text, "%s%s", text.size ? " " : "", frames.items[stack].function);
    return buffer_string(&text);
}

static const char *written_by(int nth, const char *module)
{
    return chain(stack_of(CALL_write, nth), module);
}

static int last_write(void)
{
    int last = -1;
    for (size_t i = 0; i < calls.count; i++)
        last += calls.items[i].call == CALL_write;
    return last;
}

static const struct seen_frame *frame_named(uint64_t stack, const char *function)
{
    while (stack && strcmp(frames.items[stack].function, function) != 0)
        stack = frames.items[stack].caller;
    cr_assert(stack, "no frame of %s", function);
    return &frames.items[stack];
}

static void build_or_skip(const char *command)
{
    if (shell("%s", command).status != 0)
        cr_skip_test("this machine cannot run: %s", command);
}

/* `inlined` is what only DWARF can tell. */
static void check_chains(const char *inlined)
{
    static const char *const expected[] = {
        [PLAIN] = "say recurse recurse recurse main _start",
        [HANDLER] = "say on_signal be_interrupted main _start",
        [THREAD] = "say in_thread",
        [CHILD] = "say in_child main _start",
    };
    for (int i = 0; i < FIRST_LIBRARY; i++) {
        char whole[128];
        snprintf(whole, sizeof whole, "%s%s", inlined, expected[i] ? expected[i] : "");
        if (expected[i])
            cr_assert_str_eq(written_by(i, "chain"), whole);
    }
}

static long line_with(const char *words)
{
    return strtol(must_run("grep -n '%s' " CHAIN_SOURCE, words).out, NULL, 10);
}

static void check_lines(void)
{
    const struct seen_frame *inner = frame_named(stack_of(CALL_write, PLAIN), "say_inline");
    const struct seen_frame *outer = &frames.items[inner->caller];
    cr_assert(inner->inlined && !outer->inlined);
    assert_number(inner->line, line_with("The line of the write"));
    assert_number(outer->line, line_with("The line of the inlined call"));
    assert_contains(outer->source, "/tests/tracees/call_chain.c");
    cr_assert(outer->source[0] == '/');
}

Test(stacks, follow_signals_threads_forks_and_the_vdso)
{
    trace("\"$TRACEES/call_chain\"");
    check_chains("say_inline ");
    check_lines();
    cr_assert_str_eq(chain(stack_of(CALL_clock_gettime, 0), "chain"), "ask_the_vdso main _start");
    cr_assert_str_eq(frames.items[stack_of(CALL_clock_gettime, 0)].module, "[vdso]");
    assert_contains(written_by(DEEP, ""), "say recurse recurse recurse recurse");
    cr_assert(!strstr(written_by(DEEP, ""), "main"));

    /* The C library has no unwind data for this one instruction. */
    cr_assert_str_eq(chain(stack_of(CALL_clone3, 0), "chain"), "main _start");
}

Test(stacks, offsets_are_those_of_the_return_address)
{
    trace("\"$TRACEES/call_chain\"");
    const struct seen_frame *say = frame_named(stack_of(CALL_write, PLAIN), "say");
    const char *symbol = must_run("nm \"$TRACEES/call_chain\" | grep ' say$'").out;
    assert_number(say->module_offset - say->function_offset, strtoull(symbol, NULL, 16));
    must_run("objdump -d \"$TRACEES/call_chain\" | grep -B1 '^ *%" PRIx64 ":' | grep 'call.*write'",
             say->module_offset);
}

Test(stacks, processes_at_different_addresses_share_their_frames)
{
    trace("\"$TRACEES/call_chain\"; exec \"$TRACEES/call_chain\"");
    for (int i = 0; i < FIRST_LIBRARY; i++)
        assert_number(stack_of(CALL_write, FIRST_LIBRARY + i), stack_of(CALL_write, i));
}

Test(stacks, a_stripped_program_is_unwound_and_no_name_is_guessed)
{
    must_run("cc -O2 -pthread -fomit-frame-pointer -s -Wl,--export-dynamic-symbol=say,"
             "--export-dynamic-symbol=main -o chain " CHAIN_SOURCE);
    trace("./chain");
    cr_assert_str_eq(written_by(PLAIN, "chain"), "say ? ? ? main ?");
    assert_number(frame_named(stack_of(CALL_write, PLAIN), "say")->line, 0);
}

Test(stacks, a_separate_debug_file_is_used)
{
    must_run("mkdir .debug && cp \"$TRACEES/call_chain\" chain && "
             "objcopy --only-keep-debug --compress-debug-sections chain .debug/chain.dbg && "
             "objcopy --strip-all --add-gnu-debuglink=.debug/chain.dbg chain");
    trace("./chain");
    check_chains("say_inline ");
    check_lines();
}

Test(stacks, the_debug_file_of_another_build_is_not_used)
{
    must_run("cc -O0 -g -pthread -o chain.dbg " CHAIN_SOURCE " && objcopy --strip-all "
             "--add-gnu-debuglink=chain.dbg \"$TRACEES/call_chain\" chain");
    trace("./chain");
    cr_assert_str_eq(written_by(PLAIN, "chain"), "? ? ? ? ? ?");
}

Test(stacks, split_dwarf_is_followed)
{
    must_run("cc -O2 -g -gsplit-dwarf -c " CHAIN_SOURCE " && cc -pthread -o chain call_chain.o");
    trace("./chain");
    check_chains("say_inline ");
    check_lines();
}

Test(stacks, clang_leaves_out_the_index_of_addresses)
{
    build_or_skip("clang -O2 -g -pthread -o chain " CHAIN_SOURCE);
    trace("./chain");
    check_chains("say_inline ");
    check_lines();
}

Test(stacks, a_32_bit_program)
{
    build_or_skip("cc -m32 -O2 -g -pthread -o chain " CHAIN_SOURCE " && ./chain");
    trace("./chain");
    check_chains("say_inline ");
    check_lines();
}

Test(stacks, a_static_program_with_no_search_table)
{
    build_or_skip("cc -O2 -static -pthread -Wl,--no-eh-frame-hdr -DWITHOUT_LIBRARIES "
                  "-o chain " CHAIN_SOURCE);
    trace("./chain");
    assert_contains(written_by(PLAIN, ""), "say recurse recurse recurse main");
    assert_contains(written_by(HANDLER, ""), "raise be_interrupted main");
}

Test(stacks, debug_frame_alone_is_enough)
{
    must_run("cc -O2 -g -pthread -fno-asynchronous-unwind-tables -o chain " CHAIN_SOURCE);
    trace("./chain");
    check_chains("say_inline ");
}

Test(stacks, frame_pointers_alone_are_enough)
{
    must_run("cc -O0 -pthread -fno-asynchronous-unwind-tables -o chain " CHAIN_SOURCE);
    trace("./chain");
    check_chains("");
}

static void build_libraries(void)
{
    write_text("plugin.c", "long write(int, const char *, unsigned long);\n"
                           "int NAME(void) { return write(1, \"x\", 1) == 1; }\n");
    must_run("for name in first other; do "
             "cc -O2 -shared -fPIC -s -DNAME=$name -o $name.so plugin.c; done");
}

Test(stacks, a_library_takes_the_place_of_another)
{
    build_libraries();
    trace("\"$TRACEES/call_chain\" ./first.so first ./other.so other ./first.so first");
    assert_contains(written_by(FIRST_LIBRARY, ""), " first call_library main");
    assert_contains(written_by(FIRST_LIBRARY + 1, ""), " other call_library main");
    assert_number(stack_of(CALL_write, FIRST_LIBRARY + 2), stack_of(CALL_write, FIRST_LIBRARY));
}

Test(stacks, a_library_that_is_rewritten_in_place_is_read_again)
{
    build_libraries();
    /* The sleep outlasts a tick of the clock that stamps files. A longer one does no harm. */
    trace("\"$TRACEES/call_chain\" ./first.so first; sleep 0.05; cp other.so first.so; "
          "\"$TRACEES/call_chain\" ./first.so other");
    int last = last_write();
    cr_assert_str_eq(written_by(FIRST_LIBRARY, "first.so"), "first");
    cr_assert_str_eq(written_by(last, "first.so"), "other");
}

Test(stacks, a_deleted_library_is_still_unwound)
{
    build_libraries();
    trace("REMOVE_LIBRARY=1 \"$TRACEES/call_chain\" ./first.so first");
    cr_assert_str_eq(written_by(FIRST_LIBRARY, "chain"), "call_library main _start");
    cr_assert_str_neq(written_by(FIRST_LIBRARY, "first.so"), "");
}

Test(stacks, more_libraries_than_are_kept_loaded)
{
    build_libraries();
    must_run("for i in $(seq 60); do cp other.so copy$i.so; done");
    trace("\"$TRACEES/call_chain\" ./first.so first $(printf './%s other ' copy*.so) "
          "./first.so first");
    int last = last_write();
    assert_contains(written_by(last - 1, ""), " other call_library main");
    assert_contains(written_by(last, ""), " first call_library main");
}

Test(stacks, a_program_that_only_its_mount_namespace_can_see)
{
    build_or_skip("mkdir inside && unshare -Urm mount -t tmpfs none inside");
    trace("unshare -Urm sh -c 'mount -t tmpfs none inside && cp \"$TRACEES/call_chain\" inside && "
          "exec inside/call_chain'");
    int nth = 0;
    while (!written_by(nth, "inside/call_chain")[0])
        nth++;
    cr_assert_str_eq(text.bytes, "say_inline say recurse recurse recurse main _start");
}

Test(stacks, cplusplus_names_are_demangled)
{
    write_text("names.cc",
               "#include <unistd.h>\n"
               "namespace store { struct Log {\n"
               "  __attribute__((noinline)) bool append(int size) {\n"
               "    return write(1, \"xy\", size) > 0; } }; }\n"
               "int main(int count, char **) { return !store::Log().append(count); }\n");
    build_or_skip("c++ -O0 -g -o names names.cc");
    trace("./names");
    cr_assert_str_eq(written_by(0, "names"), "store::Log::append(int) main _start");
    assert_number(frame_named(stack_of(CALL_write, 0), "store::Log::append(int)")->line, 4);
}

Test(stacks, generated_code_is_crossed_by_its_frame_pointer)
{
    write_text("jit.c",
               "#include <string.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
               "void called_back(void) { write(1, \"x\", 1); }\n"
               "int main(void) {\n"
               "  /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */\n"
               "  char *code = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
               "  memcpy(code + 16, \"\\x55\\x48\\x89\\xe5\\xff\\xd7\\x5d\\xc3\", 8);\n"
               "  called_back();\n"
               "  mprotect(code, 4096, PROT_READ | PROT_EXEC);\n"
               "  ((void (*)(void (*)(void)))(code + 16))(called_back);\n"
               "}\n");
    must_run("cc -O0 -o jit jit.c");
    trace("./jit");
    assert_contains(written_by(1, ""), "called_back ? main");
    cr_assert_str_eq(written_by(1, "[generated code]"), "?");
}
