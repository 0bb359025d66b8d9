#include <unistd.h>

#include "tests/support/shell.h"

/* -o: what is under test is installed as it is, whatever flags it was built with. */
#define MAKE "make -s -C \"$SOURCE\" BUILD=\"$STCTRACE_BUILD\" -o all "
#define STAGED "DESTDIR=\"$PWD/a stage\" PREFIX=/opt/x "
#define SHARE "'a stage'/opt/x/share/"

static void install(void)
{
    enter_scratch();
    must_run(MAKE STAGED "install");
    must_run("\"$STCTRACE\" --help | grep -oE '^  (-[^-](, )?)?(--[a-z0-9-]+)?' | "
             "grep -oE -- '-[^, ]+' | sort >options && test $(wc -l <options) -gt 70");
}

TestSuite(install, .init = install, .fini = leave_scratch);

Test(install, the_program_runs_from_where_it_is_put)
{
    must_run("head -c 5000 /dev/zero >data && 'a stage'/opt/x/bin/stctrace --out r -- cksum data");
    assert_number(csv_number("r/files.csv", "path", "/data", "bytes_read"), 5000);
    must_run("test -s r/report.html -a -s " SHARE "doc/stctrace/docs/install.md");
}

Test(install, uninstall_removes_its_own_files_only)
{
    must_run("touch " SHARE "man/man1/other.1 && " MAKE STAGED "uninstall");
    cr_assert_str_eq(must_run("find 'a stage' -type f -o -name stctrace").out,
                     "a stage/opt/x/share/man/man1/other.1\n");
    must_run(MAKE STAGED "uninstall");
}

Test(install, the_man_page_has_every_option)
{
    must_run("grep -A1 '^.TP' " SHARE "man/man1/stctrace.1 | sed 's/\\\\-/-/g' | "
             "grep -oP '\\\\fB\\K-[^\\\\]+' | sort | diff - options");
    const char *page = read_text("a stage/opt/x/share/man/man1/stctrace.1");
    assert_contains(page, "\\fB\\-p\\fR, \\fB\\-\\-attach\\fR \\fIPID,...\\fR\n\\&attach to");
    assert_contains(page, "/opt/x/share/doc/stctrace");
    cr_assert(!strchr(page, '@'));
}

static const char *bash_offers(const char *words)
{
    return must_run(". " SHARE "bash-completion/completions/stctrace; COMP_WORDS=(stctrace %s); "
                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _stctrace; "
                    "printf '%%s\\n' \"${COMPREPLY[@]}\" | sort",
                    words)
        .out;
}

Test(install, bash_completes_options_values_and_commands)
{
    must_run("mkdir report && touch 'report one.log'");
    cr_assert_str_eq(bash_offers("-"), read_text("options"));
    cr_assert_str_eq(bash_offers("--out rep"), "report\n");
    cr_assert_str_eq(bash_offers("-fo rep"), "report\nreport one.log\n");
    cr_assert_str_eq(bash_offers("--replay first.log 'report o'"), "report one.log\n");
    cr_assert_str_eq(bash_offers("--figures = p"), "pdf\npng\n");
    cr_assert_str_eq(bash_offers("--policies lru,si"), "lru,sieve\n");
    assert_contains(bash_offers("-e trace = read -E A = b -- cksu"), "cksum\n");
    cr_assert_str_eq(bash_offers("ls --ou"), "\n");

    const char *simulated = must_run("\"$STCTRACE\" --out r -- cksum options >/dev/null && "
                                     "sed '1d; s/,.*//' r/cache.csv | sort -u")
                                .out;
    cr_assert_str_eq(bash_offers("--policies ''"), simulated);
}

Test(install, zsh_is_told_of_every_option)
{
    if (shell("command -v zsh").status != 0)
        cr_skip_test("this needs zsh");
    must_run("zsh -fc '_arguments() { print -rl -- $@ }; . $1' - " SHARE
             "zsh/site-functions/_stctrace >specs");
    must_run("grep -oP '^\\*\\K-[-\\w]+' specs | sort | diff - options");
    assert_contains(read_text("specs"), "*--figures=[also write the figures as files]:"
                                        "png|svg|pdf:(png svg pdf)\n");
}

Test(install, the_source_archive_holds_the_whole_tree)
{
    must_run("make -s -C \"$SOURCE\" BUILD=\"$PWD\" dist && tar xf stctrace-*.tar.gz");
    must_run("for part in tracer analysis include tests docs .packaging Makefile run.sh; do "
             "diff -r stctrace-*/$part \"$SOURCE/$part\" || exit; done");
    must_run("cd stctrace-*/ && test ! -e build && ./run.sh --help && make -n install");
}
