ENTRY(stub_entry)
SECTIONS
{
    .text stub_base : { *(.labels) *(.exempt) *(.text*) *(.rodata*) }
    /DISCARD/ : { *(*) }
}
