# Reads the families, and then pairs of lines. Prints: family, lines, equal lines, percentage.
FNR == NR {
    if (!/^#/ && NF) {
        if (!($1 in pattern))
            order[++families] = $1
        for (i = 2; i <= NF; i++)
            pattern[$1] = pattern[$1] "|" $i
    }
    next
}

FNR % 2 {
    theirs = $0
    next
}

{
    call = substr(theirs, 1, index(theirs, "(") - 1)
    if (!(call in family_of))
        for (i = families; i > 0; i--)
            if (call ~ "^(" substr(pattern[order[i]], 2) ")$")
                family_of[call] = order[i]
    lines[family_of[call]]++
    if (theirs == $0)
        equal[family_of[call]]++
    else
        printf "%s\n%s\n", theirs, $0 >different
}

END {
    for (i = 1; i <= families; i++)
        if (lines[name = order[i]])
            printf "%-10s %7d %7d %6.2f\n", name, lines[name], equal[name], 100 * equal[name] / lines[name]
}
