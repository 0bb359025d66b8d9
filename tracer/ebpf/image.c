/* The object file of the kernel's programs, as data. It is empty if the build had no clang. */
#include "tracer/ebpf/programs.h"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl ebpf_image, ebpf_image_end\n"
        "ebpf_image: .incbin \"ebpf_programs.o\"\n"
        "ebpf_image_end:\n"
        ".popsection");
