# Names for generated code, from /tmp/perf-PID.map. The steps are those of tracees/generated_code.c.

# run STEP...: leaves in `names` the function that called called_back(), and how often.
run() {
    trace --stacks -- "${wrapper[@]}" "$TRACEES/generated_code" "$@" >words
    sed -n 's/.*;\([^;]*\);called_back;.* /\1 /p' out/stacks-calls.folded |
        sed 's/^.generated code.+0x0/nameless/' | sort >names
}

setup() {
    wrapper=()
}

# Enough calls for the fast path to learn each stack, if it were allowed to.
test_names_follow_the_map_as_it_changes() {
    run 500 +first 400 +second 300 '=third, written anew and longer than all that went before' 200 \
        =fourth 100
    assert_lines names 'first 400' 'fourth 100' 'nameless 500' 'second 300' \
        'third, written anew and longer than all that went before 200'
}

test_the_map_of_a_former_process_is_not_used() {
    run +former old 3
    assert_lines names 'nameless 3'
}

test_a_process_with_its_own_ids_and_its_own_tmp() {
    unshare -rpfm mount -t tmpfs none /tmp || skip "this needs namespaces"
    # shellcheck disable=SC2016
    wrapper=(unshare -rpfm sh -c 'exec 8<"$0"; mount -t tmpfs none /tmp; exec /proc/self/fd/8 "$@"')
    run +inside 3
    assert_lines names 'inside 3'
}

test_javascript_names_have_a_source_and_no_tier() {
    run '+JS:~get rows /my app/main.js:12:3' 2 '+JS:*get rows /my app/main.js:12:3' 3 \
        '+JS:^ node:fs:441:22' 1
    assert_lines names '(anonymous) (node:fs:441) 1' 'get rows (main.js:12) 5'
    assert "$(cell out/call_sites.csv 'source=/my app/main.js' line=12 calls)" = 5
}

test_a_java_method_is_a_call_site_and_a_stub_is_not() {
    run '+int Loader.load(java.lang.String)' 2 +Interpreter 3
    assert "$(cell out/call_sites.csv 'function=int Loader.load(java.lang.String)' calls)" = 2
    assert "$(cell out/call_sites.csv function=called_back calls)" = 3
}

# The program is taken for a JVM because of its library's name.
test_a_map_that_a_jvm_writes_late_names_earlier_calls() {
    echo 'void nothing(void) {}' | cc -shared -x c -o libjvm.so -
    wrapper=(env "LD_PRELOAD=$PWD/libjvm.so")
    run 300 '=void Loader.load()' 2
    assert_lines names 'void Loader.load() 2' 'void Loader.load() 300'
    assert "$(cell out/call_sites.csv 'function=void Loader.load()' calls)" = 302

    run 300 change '=void Loader.load()' 2
    assert_lines names 'nameless 300' 'void Loader.load() 2'
}
