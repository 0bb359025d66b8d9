/* libbpf, loaded at its first use. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "stctrace/library.h"

// clang-format off
#define LIBBPF_FUNCTIONS(X) \
    X(libbpf_set_print) X(bpf_object__open_mem) X(bpf_object__load) X(bpf_object__close) \
    X(bpf_object__find_map_by_name) X(bpf_object__find_program_by_name) \
    X(bpf_map__fd) X(bpf_map__set_max_entries) X(bpf_map__set_initial_value) \
    X(bpf_program__fd) X(bpf_program__set_autoload) X(bpf_program__attach) \
    X(bpf_link__fd) X(bpf_link__destroy) X(bpf_iter_create) X(bpf_map_update_elem) \
    X(bpf_map_delete_elem) X(bpf_obj_get_info_by_fd) X(bpf_raw_tracepoint_open) \
    X(btf__load_vmlinux_btf) X(btf__free) X(btf__find_by_name_kind) X(btf__type_by_id) \
    X(btf__type_cnt) X(btf__name_by_offset)
// clang-format on

extern struct libbpf {
    LIBBPF_FUNCTIONS(LIBRARY_MEMBER)
} libbpf;
