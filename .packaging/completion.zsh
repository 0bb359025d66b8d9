#compdef stctrace

local -a specs=(
    # @OPTIONS@
)

if ((${words[(I)--(replay|compare)]})); then
    _arguments -s -S $specs '*:log or recording:_files'
else
    _arguments -s -S $specs '(-)1:command:_command_names -e' '*::argument:_normal'
fi
