# usage: awk -f columns.awk TABLE [CONDITION...] COLUMN...
#
# Prints the named columns of a table of the report, unquoted and with commas between them, for
# each row that meets the conditions: COLUMN=VALUE, or COLUMN~END for a cell that ends so.

function refuse(reason) {
    print table ": " reason >"/dev/stderr"
    exit 1
}

# By RFC 4180. Returns the number of cells, and 0 at the end.
function read_row(cells,    line, more, count, quoted, i, c) {
    if ((status = getline line <table) < 0)
        refuse("cannot be read")
    if (!status)
        return 0
    if (!index(line, "\""))
        return split(line, cells, separator)
    while (gsub(/"/, "\"", line) % 2 && (getline more <table) > 0)
        line = line "\n" more
    cells[count = 1] = ""
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        if (c == "\"" && quoted && substr(line, i + 1, 1) == c)
            cells[count] = cells[count] substr(line, ++i, 1)
        else if (c == "\"")
            quoted = !quoted
        else if (c == separator && !quoted)
            cells[++count] = ""
        else
            cells[count] = cells[count] c
    }
    return count
}

function read_header(names) {
    if (table ~ /0parse\.csv$/)
        return split("time pid op cpid fd offset flag length mem_addr filename inode", names, " ")
    if (table ~ /2fileref\.csv$/)
        return split("time pid ppid op fd offset length inode", names, " ")
    return read_row(names)
}

function place_of(name,    i) {
    for (i = 1; i <= width; i++)
        if (header[i] == name)
            return i
    refuse("there is no column " name)
}

function is_wanted(cells,    i, cell) {
    for (i = 1; i <= conditions; i++) {
        cell = cells[tested[i]] ""
        if (relation[i] == "~" && length(cell) > length(value[i]))
            cell = substr(cell, length(cell) - length(value[i]) + 1)
        if (cell != value[i])
            return 0
    }
    return 1
}

BEGIN {
    table = ARGV[1]
    separator = table ~ /(0parse|1inode)\.csv$/ ? "\t" : ","
    width = read_header(header)
    for (i = 2; i < ARGC; i++) {
        if (match(ARGV[i], /[=~]/)) {
            tested[++conditions] = place_of(substr(ARGV[i], 1, RSTART - 1))
            relation[conditions] = substr(ARGV[i], RSTART, 1)
            value[conditions] = substr(ARGV[i], RSTART + 1)
        } else {
            shown[++columns] = place_of(ARGV[i])
        }
    }
    while ((found = read_row(row)) > 0) {
        if (found != width)
            refuse("a row has " found " cells, not " width)
        if (is_wanted(row))
            for (i = 1; i <= columns; i++)
                printf "%s%s", row[shown[i]], i < columns ? "," : "\n"
    }
}
