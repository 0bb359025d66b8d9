# awk -v form=man|bash|zsh -f options.awk HELP TEMPLATE
#
# Prints TEMPLATE with the options of HELP, the output of `stctrace --help`, in place of its line
# @OPTIONS@. So the man page and the completions cannot fall behind the program.

BEGIN {
    HELP_COLUMN = 28
    words["policies"] = "lru lfu mru clock-pro cacheus fifo clock arc lirs s3fifo sieve opt"
    words["color"] = "auto always never"
    words["status"] = "successful failed unfinished detached"
    words["summary-sort-by"] = "time calls errors name"
    words["trace"] = words["e"] = "%file %desc %process %memory %network %signal %ipc %stat"
}

FNR == NR && /^[A-Z].*:$/ { heading[count + 1] = substr($0, 1, length($0) - 1) }
FNR == NR && /^  -/ { line[++count] = $0 }
FNR == NR && count && /^    / { below[count] = below[count] substr($0, HELP_COLUMN) }
FNR == NR { next }

!/@OPTIONS@/ { print; next }

{
    for (n = 1; n <= count; n++) {
        read_option(n)
        if (form == "man")
            print_man(n)
        else if (form == "bash")
            print_bash()
        else
            print_zsh()
    }
}

# Sets letter, name, value, optional and help.
function read_option(n,    rest, too_wide) {
    too_wide = below[n] != "" && line[n] !~ /[^ ]  /
    rest = too_wide ? substr(line[n], 3) : substr(line[n], 3, HELP_COLUMN - 2)
    help = substr((too_wide ? "" : substr(line[n], HELP_COLUMN)) below[n], 2)
    letter = name = ""
    if (match(rest, /^-[^-](, )?/)) {
        letter = substr(rest, 2, 1)
        rest = substr(rest, RLENGTH + 1)
    }
    if (match(rest, /^--[a-z0-9-]+/)) {
        name = substr(rest, 3, RLENGTH - 2)
        rest = substr(rest, RLENGTH + 1)
    }
    gsub(/^ +| +$/, "", rest)
    optional = rest ~ /^\[=/
    value = optional ? substr(rest, 3, length(rest) - 3) : rest
}

# What the value is: "file", "directory", "pid", "user", "text", or "words" and the words.
function value_kind(    choices) {
    if ((name ? name : letter) in words)
        return "words " words[name ? name : letter]
    if (value ~ /^[a-z|]+$/) {
        choices = value
        gsub(/\|/, " ", choices)
        return "words " choices
    }
    if (value ~ /^(FILE|PATH)/)
        return "file"
    return value == "DIR" ? "directory" : value ~ /^PID/ ? "pid" : name == "user" ? "user" : "text"
}

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    return text
}

function print_man(n,    tag) {
    if (n in heading)
        print ".SS " heading[n]
    tag = (letter ? "\\fB-" letter "\\fR" : "") (letter && name ? ", " : "")
    tag = tag (name ? "\\fB--" name "\\fR" : "")
    gsub(/-/, "\\-", tag)
    if (value)
        tag = tag (optional ? "[=" : " ") "\\fI" roff(value) "\\fR" (optional ? "]" : "")
    print ".TP\n" tag "\n\\&" roff(help)
}

function print_bash(    kind) {
    kind = value && !optional ? value_kind() : "flag"
    if (letter)
        print "        [-" letter "]='" kind "'"
    if (name)
        print "        [--" name "]='" kind "'"
}

function zsh_action(    kind) {
    kind = value_kind()
    if (sub(/^words /, "", kind))
        return value ~ /^(LIST|SET)$/ ? "_sequence compadd - " kind : "(" kind ")"
    if (kind == "text")
        return " "
    return kind == "directory" ? "_files -/" : "_" kind "s"
}

function print_zsh(    text, label, argument) {
    text = help
    label = value
    gsub(/\[|\]|:/, "\\\\&", text)
    gsub(/'/, "'\\''", text)
    gsub(/[:']/, "", label)
    argument = value ? ":" label ":" zsh_action() : ""
    if (letter)
        print "    '*-" letter (value && !optional ? "+[" text "]" argument : "[" text "]") "'"
    if (name)
        print "    '*--" name (optional ? "=-[" text "]:" : value ? "=[" text "]" : "[" text "]") \
            argument "'"
}
