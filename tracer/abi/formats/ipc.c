/* System V's messages, semaphores and shared memory, and POSIX message queues. */
#include <fcntl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "tracer/abi/formats.h"

static const struct format creation_format = {
    FLAGS(NULL, N(IPC_CREAT), N(IPC_EXCL), N(IPC_NOWAIT))};
static const struct format shm_creation_format = {
    FLAGS(NULL, N(IPC_CREAT), N(IPC_EXCL), N(SHM_HUGETLB), N(SHM_NORESERVE))};

static void show_ipc_flags(struct decoder *decoder, struct datum datum)
{
    uint64_t flags = number_in(datum) & ~UINT64_C(0777);
    if (flags) {
        show_number(decoder, decoder->event->call == CALL_shmget ? AS(shm_creation) : AS(creation),
                    flags);
        put(decoder, "|");
    }
    show_number(decoder, AS(octal), number_in(datum) & 0777);
}

const struct format ipc_key_format = {CHOICE(NULL, N(IPC_PRIVATE))};
const struct format ipc_flags_format = {CUSTOM(show_ipc_flags, 0), .target = AS(shm_creation)};
const struct format shmat_flags_format = {
    FLAGS("SHM_???", N(SHM_RDONLY), N(SHM_RND), N(SHM_REMAP), N(SHM_EXEC))};
const struct format msg_flags_format = {
    FLAGS("MSG_???", N(IPC_NOWAIT), N(MSG_NOERROR), N(MSG_EXCEPT), N(MSG_COPY))};

#define IPC_COMMANDS N(IPC_RMID), N(IPC_SET), N(IPC_STAT), N(IPC_INFO)

const struct format shm_command_format = {CHOICE("SHM_???", IPC_COMMANDS, N(SHM_LOCK),
                                                 N(SHM_UNLOCK), N(SHM_STAT), N(SHM_INFO),
                                                 N(SHM_STAT_ANY))};
const struct format sem_command_format = {
    CHOICE("SEM_???", IPC_COMMANDS, N(GETPID), N(GETVAL), N(GETALL), N(GETNCNT), N(GETZCNT),
           N(SETVAL), N(SETALL), N(SEM_STAT), N(SEM_INFO), N(SEM_STAT_ANY))};
const struct format msg_command_format = {
    CHOICE("MSG_???", IPC_COMMANDS, N(MSG_STAT), N(MSG_INFO), N(MSG_STAT_ANY))};

static const struct format sem_flags_format = {FLAGS("SEM_???", N(SEM_UNDO), N(IPC_NOWAIT))};
const struct format sembuf_format = {STRUCTURE(6, 6, MEMBER(sem_num, AT(0, 2), AS(unsigned)),
                                               MEMBER(sem_op, AT(2, 2), AS(signed)),
                                               MEMBER(sem_flg, AT(4, 2), AS(sem_flags)))};

static void show_msgbuf(struct decoder *decoder, struct datum datum)
{
    bool receiving = decoder->event->call == CALL_msgrcv;
    if (receiving && !await_output(decoder, datum))
        return;
    const uint8_t *type = peek_all(decoder, number_in(datum), word_size(decoder));
    if (!type) {
        put_address(decoder, number_in(datum));
        return;
    }
    put(decoder, "{mtype=");
    show(decoder, AS(signed), datum_at(type, 0, word_size(decoder)));
    put(decoder, ", mtext=");
    show_data(decoder, number_in(datum) + word_size(decoder),
              argument(decoder, receiving ? SLOT_RESULT : 2), decoder->style->hex);
    put(decoder, "}");
}

const struct format msgbuf_format = {CUSTOM(show_msgbuf, ON_ENTRY | ON_EXIT)};

static bool creates_queue(const struct decoder *decoder)
{
    return argument(decoder, 1) & O_CREAT;
}

const struct format mq_attr_format = {STRUCTURE(
    64, 32, MEMBER(mq_flags, WORD(0), AS(descriptor_flags)), MEMBER(mq_maxmsg, WORD(1), AS(signed)),
    MEMBER(mq_msgsize, WORD(2), AS(signed)), MEMBER(mq_curmsgs, WORD(3), AS(signed)))};
const struct format mq_open_attr_format = {OPTIONAL(IN(mq_attr), creates_queue)};
