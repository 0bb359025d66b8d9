# bash completion for stctrace

# _stctrace_offer KIND WORD: fills COMPREPLY. KIND is as in the table of options below.
_stctrace_offer() {
    local kind=$1 word=$2 earlier=''
    case $kind in
    file | directory | user | command)
        [[ $kind == user ]] || compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -A "$kind" -- "$word")
        ;;
    pid | words*)
        [[ $word == *,* ]] && earlier=${word%,*},
        [[ $kind == pid ]] && kind=$(cd /proc && echo words [0-9]*)
        mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "${kind#words}" -- "${word##*,}")
        ;;
    esac
}

_stctrace() {
    local -A kinds=(
        # @OPTIONS@
    )
    local current=${COMP_WORDS[COMP_CWORD]} word i awaited='' replaying='' options_ended=''
    COMPREPLY=()

    # bash makes words of their own of the "=" and ":" in a value.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [=:] ]]; then
            awaited=${awaited:-text}
        elif [[ $awaited ]]; then
            awaited=''
        elif [[ $word == -- && ! $options_ended ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            [[ $word == --replay || $word == --compare ]] && replaying=yes
            [[ $word =~ ^-[fqtyvxTkcC]+(.)$ ]] && word=-${BASH_REMATCH[1]}
            [[ ${kinds[$word]-flag} == flag ]] || awaited=${kinds[$word]}
        elif [[ ! $replaying ]]; then
            if declare -F _comp_command_offset >/dev/null; then
                _comp_command_offset "$i"
            elif declare -F _command_offset >/dev/null; then
                _command_offset "$i"
            else
                _stctrace_offer file "$current"
            fi
            return
        fi
    done

    if [[ $awaited || $current == [=:] ]]; then
        _stctrace_offer "$awaited" "${current#=}"
    elif [[ $current == -* && ! $options_ended ]]; then
        _stctrace_offer "words ${!kinds[*]}" "$current"
    elif [[ $replaying ]]; then
        _stctrace_offer file "$current"
    else
        _stctrace_offer command "$current"
    fi
}

complete -F _stctrace stctrace
