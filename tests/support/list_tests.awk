# Writes C with a Criterion test for each function test_NAME of the shell files that it is given.

BEGIN {
    print "#include \"tests/support/shell.h\""
}

FNR == 1 {
    suite = FILENAME
    gsub(/.*\/|\.sh$/, "", suite)
    printf "TestSuite(%s, .init = enter_scratch, .fini = leave_scratch);\n", suite
}

/^ *(function +test_|test_[^ =]* *\(\))/ {
    match($0, /test_[^ ({]*/)
    name = substr($0, RSTART + 5, RLENGTH - 5)
    printf "#line %d \"%s\"\n", FNR, FILENAME
    printf "Test(%s, %s) { run_shell_test(\"%s\", \"%s\"); }\n", suite, name, suite, name
}
