/* System V's messages, semaphores and shared memory, and POSIX message queues. */
#include "tracer/abi/formats/formats.h"

enum { O_CREAT = 0x40 };

static const struct format creation_format = {
    FLAGS(NULL, N(IPC_CREAT, 0x200), N(IPC_EXCL, 0x400), N(IPC_NOWAIT, 0x800))};
static const struct format shm_creation_format = {FLAGS(NULL, N(IPC_CREAT, 0x200),
                                                        N(IPC_EXCL, 0x400), N(SHM_HUGETLB, 0x800),
                                                        N(SHM_NORESERVE, 0x1000))};

/* shmget has the logarithm of a huge page's size in its top six bits. */
static void show_ipc_flags(struct decoder *decoder, struct datum datum)
{
    bool is_memory = decoder->event->call == CALL_shmget;
    uint64_t page = is_memory ? number_in(datum) >> 26 : 0,
             flags = number_in(datum) & ~(page << 26 | 0777);
    if (flags) {
        show_number(decoder, is_memory ? AS(shm_creation) : AS(creation), flags);
        print_symbols(decoder->out, "|");
    }
    if (page) {
        print_format(decoder->out, VALUE_SYMBOLS, "%u<<", (unsigned)page);
        show_constant(decoder, RADIX_UNSIGNED, 26, "SHM_HUGE_SHIFT");
        print_symbols(decoder->out, "|");
    }
    show_number(decoder, AS(octal), number_in(datum) & 0777);
}

const struct format ipc_key_format = {CHOICE(NULL, N(IPC_PRIVATE, 0))};
const struct format ipc_flags_format = {CUSTOM(show_ipc_flags, 0), .target = AS(shm_creation)};
const struct format shmat_flags_format = {FLAGS("SHM_???", N(SHM_RDONLY, 0x1000),
                                                N(SHM_RND, 0x2000), N(SHM_REMAP, 0x4000),
                                                N(SHM_EXEC, 0x8000))};
const struct format msg_flags_format = {FLAGS("MSG_???", N(MSG_NOERROR, 0x1000),
                                              N(MSG_EXCEPT, 0x2000), N(MSG_COPY, 0x4000),
                                              N(IPC_NOWAIT, 0x800))};

static const struct format permissions_format = {
    STRUCTURE(48, 36, MEMBER(uid, AT(4, 4), AS(uid)), MEMBER(gid, AT(8, 4), AS(uid)),
              MEMBER(mode, AT2(20, 4, 20, 2), AS(octal)),
              MEMBER(key, AT(0, 4), AS(unsigned), .present = is_answer),
              MEMBER(cuid, AT(12, 4), AS(uid), .present = is_answer),
              MEMBER(cgid, AT(16, 4), AS(uid), .present = is_answer))};
static const struct format segment_format = {
    STRUCTURE(112, 84, MEMBER(shm_perm, AT2(0, 48, 0, 36), AS(permissions)),
              MEMBER(shm_segsz, AT2(48, 8, 36, 4), AS(unsigned), .present = is_answer),
              MEMBER(shm_cpid, AT2(80, 4, 64, 4), AS(pid), .present = is_answer),
              MEMBER(shm_lpid, AT2(84, 4, 68, 4), AS(pid), .present = is_answer),
              MEMBER(shm_nattch, AT2(88, 8, 72, 4), AS(unsigned), .present = is_answer),
              MEMBER(shm_atime, AT2(56, 8, 40, 4), AS(unsigned), .present = is_answer),
              MEMBER(shm_dtime, AT2(64, 8, 48, 4), AS(unsigned), .present = is_answer),
              MEMBER(shm_ctime, AT2(72, 8, 56, 4), AS(unsigned), .present = is_answer))};
static const struct format queue_format = {
    STRUCTURE(120, 88, MEMBER(msg_perm, AT2(0, 48, 0, 36), AS(permissions)),
              MEMBER(msg_stime, AT2(48, 8, 36, 4), AS(unsigned), .present = is_answer),
              MEMBER(msg_rtime, AT2(56, 8, 44, 4), AS(unsigned), .present = is_answer),
              MEMBER(msg_ctime, AT2(64, 8, 52, 4), AS(unsigned), .present = is_answer),
              MEMBER(msg_qnum, AT2(80, 8, 64, 4), AS(unsigned), .present = is_answer),
              MEMBER(msg_qbytes, AT2(88, 8, 68, 4), AS(unsigned)),
              MEMBER(msg_lspid, AT2(96, 4, 72, 4), AS(pid), .present = is_answer),
              MEMBER(msg_lrpid, AT2(100, 4, 76, 4), AS(pid), .present = is_answer))};

static const struct format semaphores_format = {
    STRUCTURE(104, 64, MEMBER(sem_perm, AT2(0, 48, 0, 36), AS(permissions)),
              MEMBER(sem_otime, AT2(48, 8, 36, 4), AS(unsigned), .present = is_answer),
              MEMBER(sem_ctime, AT2(64, 8, 44, 4), AS(unsigned), .present = is_answer),
              MEMBER(sem_nsems, AT2(80, 8, 52, 4), AS(unsigned), .present = is_answer))};
static const struct format shm_limits_format = {
    STRUCTURE(72, 36, MEMBER(shmmax, WORD(0), AS(unsigned)), MEMBER(shmmin, WORD(1), AS(unsigned)),
              MEMBER(shmmni, WORD(2), AS(unsigned)), MEMBER(shmseg, WORD(3), AS(unsigned)),
              MEMBER(shmall, WORD(4), AS(unsigned)))};
static const struct format shm_usage_format = {STRUCTURE(
    48, 24, FIELD(used_ids, 0, 4, signed), MEMBER(shm_tot, WORD(1), AS(unsigned)),
    MEMBER(shm_rss, WORD(2), AS(unsigned)), MEMBER(shm_swp, WORD(3), AS(unsigned)),
    MEMBER(swap_attempts, WORD(4), AS(unsigned)), MEMBER(swap_successes, WORD(5), AS(unsigned)))};
static const struct format msg_limits_format = {STRUCTURE(
    32, 32, FIELD(msgpool, 0, 4, signed), FIELD(msgmap, 4, 4, signed), FIELD(msgmax, 8, 4, signed),
    FIELD(msgmnb, 12, 4, signed), FIELD(msgmni, 16, 4, signed), FIELD(msgssz, 20, 4, signed),
    FIELD(msgtql, 24, 4, signed), FIELD(msgseg, 28, 2, unsigned))};
static const struct format sem_limits_format = {STRUCTURE(
    40, 40, FIELD(semmap, 0, 4, signed), FIELD(semmni, 4, 4, signed), FIELD(semmns, 8, 4, signed),
    FIELD(semmnu, 12, 4, signed), FIELD(semmsl, 16, 4, signed), FIELD(semopm, 20, 4, signed),
    FIELD(semume, 24, 4, signed), FIELD(semusz, 28, 4, signed), FIELD(semvmx, 32, 4, signed),
    FIELD(semaem, 36, 4, signed))};

static const struct format shm_commands_format = {CHOICE(
    "SHM_???", N(IPC_RMID, 0), TAKES(IPC_SET, 1, IN(segment)), TAKES(IPC_STAT, 2, OUT(segment)),
    TAKES(SHM_STAT, 13, OUT(segment)), TAKES(IPC_INFO, 3, OUT(shm_limits)), N(SHM_LOCK, 11),
    N(SHM_UNLOCK, 12), TAKES(SHM_INFO, 14, OUT(shm_usage)), TAKES(SHM_STAT_ANY, 15, OUT(segment)))};
static const struct format msg_commands_format = {
    CHOICE("MSG_???", N(IPC_RMID, 0), TAKES(IPC_SET, 1, IN(queue)), TAKES(IPC_STAT, 2, OUT(queue)),
           TAKES(MSG_STAT, 11, OUT(queue)), TAKES(IPC_INFO, 3, OUT(msg_limits)),
           TAKES(MSG_INFO, 12, OUT(msg_limits)), TAKES(MSG_STAT_ANY, 13, OUT(queue)))};
static const struct format sem_commands_format = {
    CHOICE("SEM_???", N(IPC_RMID, 0), TAKES(IPC_SET, 1, IN(semaphores)),
           TAKES(IPC_STAT, 2, OUT(semaphores)), TAKES(IPC_INFO, 3, OUT(sem_limits)), N(GETPID, 11),
           N(GETVAL, 12), N(GETALL, 13), N(GETNCNT, 14), N(GETZCNT, 15), N(SETVAL, 16),
           N(SETALL, 17), TAKES(SEM_STAT, 18, OUT(semaphores)),
           TAKES(SEM_INFO, 19, OUT(sem_limits)), TAKES(SEM_STAT_ANY, 20, OUT(semaphores)))};

/* A 32-bit program asks for today's structures with this bit. */
enum { NEW_LAYOUT = 0x100 };

static void show_ipc_command(struct decoder *decoder, struct datum datum)
{
    enum call_id call = decoder->event->call;
    if (number_in(datum) & NEW_LAYOUT) {
        show_constant(decoder, RADIX_HEX, NEW_LAYOUT, "IPC_64");
        print_symbols(decoder->out, "|");
    }
    show_number(decoder,
                call == CALL_shmctl   ? AS(shm_commands)
                : call == CALL_msgctl ? AS(msg_commands)
                                      : AS(sem_commands),
                number_in(datum) & ~(uint64_t)NEW_LAYOUT);
}

const struct format ipc_command_format = {CUSTOM(show_ipc_command, 0), .target = AS(sem_commands)};
const struct format shm_status_format = {OPERAND(1, AS(shm_commands), 1, AS(address)),
                                         .mask = NEW_LAYOUT};
const struct format msg_status_format = {OPERAND(1, AS(msg_commands), 1, AS(address)),
                                         .mask = NEW_LAYOUT};

const struct format sem_status_format = {OPERAND(1, AS(sem_commands), 2, AS(address)),
                                         .mask = NEW_LAYOUT};

static const struct format sem_flags_format = {
    FLAGS("SEM_???", N(SEM_UNDO, 0x1000), N(IPC_NOWAIT, 0x800))};
const struct format sembuf_format = {STRUCTURE(6, 6, MEMBER(sem_num, AT(0, 2), AS(unsigned)),
                                               MEMBER(sem_op, AT(2, 2), AS(signed)),
                                               MEMBER(sem_flg, AT(4, 2), AS(sem_flags)))};

static void show_msgbuf(struct decoder *decoder, struct datum datum)
{
    bool receiving = decoder->event->call == CALL_msgrcv;
    if (receiving && !await_output(decoder, datum))
        return;
    const uint8_t *type = peek_or_show_address(decoder, number_in(datum), word_size(decoder));
    if (!type)
        return;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_member(decoder, "mtype", AS(signed), datum_at(type, 0, word_size(decoder)));
    print_field(decoder->out, "mtext");
    show_data(decoder, number_in(datum) + word_size(decoder),
              argument(decoder, receiving ? SLOT_RESULT : 2), decoder->style->hex);
    print_end(decoder->out);
}

const struct format msgbuf_format = {CUSTOM(show_msgbuf, ON_ENTRY | ON_EXIT)};

static const struct format queue_flags_format = {FLAGS("O_???", N(O_NONBLOCK, 0x800))};

static void show_queue_flags(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, decoder->event->call == CALL_mq_open ? AS(hex) : AS(queue_flags), datum);
}

const struct format mq_open_mode_format = {IF_FLAG(AS(mode), 1, O_CREAT)};
const struct format mq_attr_format = {
    STRUCTURE(64, 32, MEMBER(mq_flags, WORD(0), ANONYMOUS(CUSTOM(show_queue_flags, 0))),
              MEMBER(mq_maxmsg, WORD(1), AS(signed)), MEMBER(mq_msgsize, WORD(2), AS(signed)),
              MEMBER(mq_curmsgs, WORD(3), AS(signed)))};
const struct format mq_open_attr_format = {IF_FLAG(IN(mq_attr), 1, O_CREAT)};
