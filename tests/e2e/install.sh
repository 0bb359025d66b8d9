share='a stage/opt/x/share'

# -o: what is under test is installed as it is, whatever flags it was built with.
make_staged() {
    make -s -C "$SOURCE" BUILD="$STCTRACE_BUILD" -o all DESTDIR="$PWD/a stage" PREFIX=/opt/x "$1"
}

setup() {
    make_staged install
    stctrace --help | grep -oE '^  (-[^-](, )?)?(--[a-z0-9-]+)?' | grep -oE -- '-[^, ]+' |
        sort >options
    assert "$(lines options)" -gt 70
}

test_the_program_runs_from_where_it_is_put() {
    head -c 5000 /dev/zero >data
    'a stage/opt/x/bin/stctrace' --out out -- cksum data
    assert "$(file_figure /data bytes_read)" = 5000
    assert -s out/report.html
    assert -s "$share/doc/stctrace/docs/install.md"
}

test_uninstall_removes_its_own_files_only() {
    touch "$share/man/man1/other.1"
    make_staged uninstall
    assert_lines <(find 'a stage' -type f -o -name stctrace) "$share/man/man1/other.1"
    make_staged uninstall
}

test_the_man_page_has_every_option() {
    page=$share/man/man1/stctrace.1
    grep -A1 '^.TP' "$page" | sed 's/\\-/-/g' | grep -oP '\\fB\K-[^\\]+' | sort >described
    assert_same options described
    assert_has "$page" '\fB\-p\fR, \fB\-\-attach\fR \fIPID,...\fR'$'\n''\&attach to' \
        /opt/x/share/doc/stctrace
    assert_lacks "$page" @
}

# In a shell of its own, since completion is not written for errexit.
bash_offers() {
    bash -c 'source "$0"
        COMP_WORDS=(stctrace "$@") COMP_CWORD=$#
        _stctrace
        printf "%s\n" "${COMPREPLY[@]}"' "$share/bash-completion/completions/stctrace" "$@" | sort
}

test_bash_completes_options_values_and_commands() {
    mkdir report
    touch 'report one.log'
    assert_same options <(bash_offers -)
    assert_lines <(bash_offers --out rep) report
    assert_lines <(bash_offers -fo rep) report 'report one.log'
    assert_lines <(bash_offers --replay first.log 'report o') 'report one.log'
    assert_lines <(bash_offers --figures = p) pdf png
    assert_lines <(bash_offers --policies lru,si) lru,sieve
    assert_has <(bash_offers -e trace = read -E A = b -- cksu) $'cksum\n'
    assert_lines <(bash_offers ls --ou) ''

    stctrace --out out -- cksum options
    assert_same <(columns out/cache.csv policy | sort -u) <(bash_offers --policies '')
}

test_zsh_is_told_of_every_option() {
    need zsh
    zsh -fc '_arguments() { print -rl -- $@ }; . $1' - "$share/zsh/site-functions/_stctrace" >specs
    assert_same options <(grep -oP '^\*\K-[-\w]+' specs | sort)
    assert_has specs $'*--figures=[also write the figures as files]:png|svg|pdf:(png svg pdf)\n'
}

test_the_source_archive_holds_the_whole_tree() {
    make -s -C "$SOURCE" BUILD="$PWD" dist
    tar xf stctrace-*.tar.gz
    cd stctrace-*/ || exit
    for part in tracer analysis include tests docs .packaging Makefile run.sh; do
        diff -r "$part" "$SOURCE/$part"
    done
    assert ! -e build
    ./run.sh --help
    make -n install
}
