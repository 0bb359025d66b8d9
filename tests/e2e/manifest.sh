# --manifest, as JSON and as a depfile.
# shellcheck disable=SC2016 # The scripts and names are for other programs to expand.

setup() {
    need jq
    mkdir tmp
    export TMPDIR=$PWD/tmp
}

# step SCRIPT: also checks that the recording gives the same manifest.
step() {
    stctrace --manifest ../m.json --record ../run.stc -- sh -ec "$1"
    stctrace --manifest ../again.json --replay ../run.stc
    assert_same ../m.json ../again.json
}

# assert_list KEY [PATH...]: just these, of the paths in the test's folder.
assert_list() {
    assert_lines <(jq -r --arg here "$PWD/" ".$1[] | select(startswith(\$here)) | ltrimstr(\$here)" \
        ../m.json) "${@:2}"
}

test_each_list_has_its_files() {
    mkdir folder
    touch folder/a
    for name in read stated old appended; do echo x >"$name"; done
    printf '#!/bin/sh\n' >tool
    chmod +x tool
    step 'cat read >made; test -s stated; test ! -e absent; ls folder >scratch; cat scratch made
          rm scratch old; echo y >>appended; ./tool; cat /proc/version /dev/null' >/dev/null
    assert_list inputs read stated tool
    assert_list outputs appended made
    assert_list temporary scratch
    assert_list removed old
    assert_list programs tool
    assert_list listed folder
    assert_list missing absent
    assert_has ../m.json "\"$(realpath /bin/sh)\""
    assert_lacks ../m.json '"/proc' '"/dev' '"/sys' warnings
}

test_renames_are_followed() {
    mkdir tree
    for name in moved edited replaced tree/leaf; do echo x >"$name"; done
    step 'echo y >draft; mv draft final; mv moved there; sed -i s/x/y/ edited
          echo y >new; mv new replaced; mv tree copse; cat copse/leaf
          mkdir stage; echo y >stage/built; mv stage done; cat done/built final' >/dev/null
    assert_list inputs edited moved tree/leaf
    assert_list outputs copse copse/leaf done/built edited final replaced there
    assert_list removed moved tree tree/leaf
    assert_list temporary
    assert_list missing
}

test_a_descriptor_keeps_its_file() {
    echo x >unlinked
    echo x >given
    step 'exec 5<unlinked 6>early; rm unlinked; mv early late; cat <&5 >&6; cat' <given >taken
    assert_list inputs given unlinked
    assert_list outputs late taken
    assert_list removed unlinked
}

test_an_old_output_is_no_input() {
    for name in source copy stamp truncated; do echo x >"$name"; done
    step 'cp source copy; touch stamp; test -s truncated; echo y >truncated; cat truncated' >/dev/null
    assert_list inputs source
    assert_list outputs copy stamp truncated
}

test_a_new_mode_or_time_is_a_change() {
    mkdir folder
    touch script stamp other
    step 'chmod +x script folder; touch -c stamp absent'
    assert_list outputs script stamp
}

test_a_file_opened_to_update_is_what_was_done_with_it() {
    need sqlite3
    sqlite3 read.db 'create table t(x)'
    cp read.db updated.db
    step 'sqlite3 read.db "select * from t"; sqlite3 updated.db "insert into t values (1)"
          sqlite3 new.db "create table t(x); select * from t"'
    assert_list inputs read.db updated.db
    assert_list outputs new.db updated.db
    assert_list temporary new.db-journal updated.db-journal
}

test_a_shared_mapping_can_change_a_file() {
    need /usr/bin/python3
    echo x >viewed
    echo x >patched
    step '/usr/bin/python3 -B -c "import mmap
with open(\"viewed\", \"r+b\") as f: mmap.mmap(f.fileno(), 0, access=mmap.ACCESS_COPY)[0] = 1
with open(\"patched\", \"r+b\") as f: mmap.mmap(f.fileno(), 0)[0] = 1"'
    assert_list inputs patched viewed
    assert_list outputs patched
}

test_links() {
    mkdir real
    echo x >real/in
    echo x >source
    ln -s real alias
    step 'cat alias/in >alias/out; test -s alias/out; echo y >alias/scratch; rm alias/scratch
          ln source hard; ln -s source soft'
    assert_list inputs alias/in real/in source
    assert_list outputs hard real/out soft
    assert_list temporary real/scratch
    assert_list removed
}

test_a_directory_is_listed_only_where_no_file_speaks_for_it() {
    mkdir -p full/below void
    echo x >full/below/file
    step 'mkdir -p empty a/b work; echo y >a/b/c; echo y >work/file; ls work; rm -r full work
          rmdir void; test -d a' >/dev/null
    assert_list outputs a/b/c empty
    assert_list removed full/below/file void
    assert_list temporary work/file
    assert_list listed full full/below
    assert_list inputs
}

# So many that the calls take the fast path.
test_many_files() {
    need /usr/bin/python3
    step '/usr/bin/python3 -B -c "import os
for i in range(600):
    open(\"draft\", \"w\").write(\"x\")
    os.rename(\"draft\", f\"kept{i:03}\") if i % 2 else os.rename(\"draft\", f\"lost{i:03}\")
for i in range(0, 600, 2): os.unlink(f\"lost{i:03}\")"'
    assert_list outputs kept{001..599..2}
    assert_list temporary lost{000..598..2}
    assert_list removed
}

test_requests_to_io_uring_count_as_calls_do() {
    mkdir trial
    env -C trial "$TRACEES/ring_step" || (($? != 77)) || skip "this needs io_uring"
    for name in source updated old stated; do echo x >"$name"; done
    step '"$TRACEES/ring_step"'
    assert_list inputs source stated
    assert_list outputs empty final updated
    assert_list removed old
    assert_list missing absent
}

test_a_recording_made_for_no_manifest_gives_the_same() {
    stctrace --record ../run.stc -- sh -c 'mkdir empty; ln -s nowhere soft'
    stctrace --manifest ../m.json --replay ../run.stc
    assert_list outputs empty soft
}

test_a_log() {
    cat >log <<'END'
7 execve("/bin/tool", ["tool"], 0x1 /* 1 var */) = 0
7 chdir("sub") = 0
7 stat("absent", 0x1) = -1 ENOENT (No such file or directory)
7 openat(AT_FDCWD, "old.db", O_RDWR|O_CREAT, 0644) = 3
7 read(3, "x", 1) = 1
7 openat(AT_FDCWD, "new.tmp", O_RDWR|O_CREAT, 0644) = 4
7 write(4, "x", 1) = 1
7 rename("new.tmp", "/out/new") = 0
END
    stctrace --manifest m.json --replay log 2>err
    assert_lines <(jq -c '.inputs, .outputs, .missing, .programs' m.json) \
        '["/bin/tool","sub/old.db"]' '["/out/new"]' '["sub/absent"]' '["/bin/tool"]'
    assert_has err 'a log shows only'
    assert_has m.json '"warnings"'
}

test_names_stay_text() {
    step "touch 'quote\"d' '"$'\xff'"' '"$'two\nlines'"'"
    iconv -f UTF-8 -t UTF-8 ../m.json >/dev/null
    assert_has ../m.json '/quote\"d"' '/two\nlines"' '/\\xff"'
}

test_the_commands_status_is_kept_and_there_is_no_report() {
    exits 7 stctrace --manifest m.json --exclude /usr --exclude /lib -- sh -c 'echo x >made; exit 7' 2>err
    assert_lines err
    assert_has m.json /made
    assert_lacks m.json /usr/
    assert_lines <(ls) err m.json made tmp
}

test_bad_names_are_refused_before_the_command_runs() {
    refuses 1 'cannot create' stctrace --manifest no/m.json -- touch ran
    refuses 1 'two outputs' stctrace --manifest same --record same -- touch ran
    assert ! -e ran
}

# builds COUNT COMMAND...: it runs the recipe this many times.
builds() {
    "${@:2}" >said
    assert "$(matching said '^\[?[0-9/]*\]? ?stctrace')" = "$1"
}

test_make_rebuilds_after_a_header_changes_and_not_otherwise() {
    mkdir build
    printf '#include "used.h"\n#include <stdio.h>\nint x;\n' >m.c
    touch used.h unused.h
    printf 'build/m.o: m.c\n\tstctrace --manifest $@.d -- /usr/bin/cc -c -o $@ m.c\n-include build/m.o.d\n' >Makefile
    builds 1 make
    builds 0 make
    touch -d '+1 hour' unused.h new-file . tmp build
    builds 0 make
    touch -d '+1 hour' used.h
    builds 1 make
    touch -r m.c used.h
    builds 0 make
    rm used.h
    sed -i /used.h/d m.c
    touch -r Makefile m.c
    builds 1 make
    builds 0 make
}

test_a_step_that_fails_stays_stale() {
    echo good >in
    printf 'out:\n\tstctrace --manifest out.d -- sh -c "grep -q good in && cp in out"\n-include out.d\n' >Makefile
    builds 1 make
    echo bad >in
    touch -d '+1 hour' in
    exits 2 make
    exits 2 make
}

test_a_step_depends_neither_on_its_depfile_nor_on_the_output_that_it_spares() {
    touch in out out.d
    stctrace --manifest out.d --include "$PWD" -- sh -c 'stat in out.d >/dev/null; cmp in out'
    assert_lines out.d "out: \\" '  in' '' 'in:'
}

test_make_takes_odd_names() {
    local name names=('a b' 'a#b' 'a$b' 'a:b' 'a%b' 'a=b' 'a;b' 'a|b' 'a\ b' 'a\b' 'a*b' 'a[b]' '~b' "a'b" 'é')
    mkdir in
    touch -- "${names[@]/#/in/}" '~b'
    echo 'cat in/* ./~b >"o ut"; : >"s=i:d%e#"' >script
    printf 'o\\ ut:\n\tstctrace --manifest out.d --include "$$PWD" -- sh script\n-include out.d\n' >Makefile
    builds 1 make
    for name in "${names[@]/#/in/}" '~b'; do
        builds 0 make
        touch -d '+1 hour' "./$name"
        builds 1 make
        touch -r Makefile "./$name"
    done
}

test_a_name_that_make_cannot_take_makes_the_step_stale() {
    touch 'lib(member)'
    printf 'out:\n\tstctrace --manifest out.d -- cp lib?member? out\n-include out.d\n' >Makefile
    builds 1 make 2>err
    assert_has err 'make cannot name lib(member)'
    builds 1 make
}

test_a_target_is_spelled_as_the_makefile_is_likely_to() {
    mkdir -p src real
    ln -s ../real src/link
    cd src || exit
    # spelled DEPFILE SCRIPT WORD TARGET
    spelled() {
        stctrace --manifest "$1" -- sh -c "$2" "$3"
        assert "$(head -n 1 "$1")" = "$4: \\"
    }
    spelled a.d ': >"$0"' "$PWD/a" "$PWD/a"
    spelled a.d ': >"$PWD/a"' - a
    spelled a.d ': >"$0"' ../real/a ../real/a
    spelled ../real/a.d ': >../real/a' - ../real/a
    spelled a.d ': >link/a' - link/a
    spelled z.d ': >a; : >z.o' - 'z.o a'
    spelled stamp.d : - stamp
}

test_ninja_rebuilds_after_an_input_changes_and_not_otherwise() {
    need ninja
    local name names=('a b' 'a#b' 'a$b' 'a:b' 'a%b' 'a=b')
    mkdir in
    touch -- "${names[@]/#/in/}"
    cat >build.ninja <<'END'
rule join
  command = stctrace --manifest $out.d -- sh -c 'cat in/* >$out'
  depfile = $out.d
build out: join
END
    builds 1 ninja -v
    for name in "${names[@]/#/in/}"; do
        builds 0 ninja -v
        touch -d '+1 hour' "$name"
        builds 1 ninja -v
        touch -r build.ninja "$name"
    done
}
