/* The kernel's keys. */
#include "tracer/abi/formats/formats.h"

static const struct format special_key_format = {
    CHOICE_OR(AS(signed), N(KEY_SPEC_THREAD_KEYRING, -1), N(KEY_SPEC_PROCESS_KEYRING, -2),
              N(KEY_SPEC_SESSION_KEYRING, -3), N(KEY_SPEC_USER_KEYRING, -4),
              N(KEY_SPEC_USER_SESSION_KEYRING, -5), N(KEY_SPEC_GROUP_KEYRING, -6),
              N(KEY_SPEC_REQKEY_AUTH_KEY, -7), N(KEY_SPEC_REQUESTOR_KEYRING, -8)),
    .radix = RADIX_SIGNED};
const struct format keyring_format = {LOW_BYTES(4, AS(special_key))};
static const struct format owner_format = {LOW_BYTES(4, AS(uid))};
static const struct format count_format = {LOW_BYTES(4, AS(unsigned))};
static const struct format rights_format = {
    FLAGS("KEY_???", N(KEY_POS_VIEW, 0x1000000), N(KEY_POS_READ, 0x2000000),
          N(KEY_POS_WRITE, 0x4000000), N(KEY_POS_SEARCH, 0x8000000), N(KEY_POS_LINK, 0x10000000),
          N(KEY_POS_SETATTR, 0x20000000), N(KEY_USR_VIEW, 0x10000), N(KEY_USR_READ, 0x20000),
          N(KEY_USR_WRITE, 0x40000), N(KEY_USR_SEARCH, 0x80000), N(KEY_USR_LINK, 0x100000),
          N(KEY_USR_SETATTR, 0x200000), N(KEY_GRP_VIEW, 0x100), N(KEY_GRP_READ, 0x200),
          N(KEY_GRP_WRITE, 0x400), N(KEY_GRP_SEARCH, 0x800), N(KEY_GRP_LINK, 0x1000),
          N(KEY_GRP_SETATTR, 0x2000), N(KEY_OTH_VIEW, 1), N(KEY_OTH_READ, 2), N(KEY_OTH_WRITE, 4),
          N(KEY_OTH_SEARCH, 8), N(KEY_OTH_LINK, 0x10), N(KEY_OTH_SETATTR, 0x20))};
static const struct format default_keyring_format = {
    CHOICE("KEY_REQKEY_DEFL_???", N(KEY_REQKEY_DEFL_NO_CHANGE, -1), N(KEY_REQKEY_DEFL_DEFAULT, 0),
           N(KEY_REQKEY_DEFL_THREAD_KEYRING, 1), N(KEY_REQKEY_DEFL_PROCESS_KEYRING, 2),
           N(KEY_REQKEY_DEFL_SESSION_KEYRING, 3), N(KEY_REQKEY_DEFL_USER_KEYRING, 4),
           N(KEY_REQKEY_DEFL_USER_SESSION_KEYRING, 5), N(KEY_REQKEY_DEFL_GROUP_KEYRING, 6),
           N(KEY_REQKEY_DEFL_REQUESTOR_KEYRING, 7))};
static const struct format move_flags_of_key_format = {
    FLAGS("KEYCTL_MOVE_???", N(KEYCTL_MOVE_EXCL, 1))};

/* The result is the room that is needed. All but a payload is text, which is shown without its NUL.
 */
static void show_key_text(struct decoder *decoder, struct datum datum)
{
    enum { READ_PAYLOAD = 11 };
    uint64_t size = smaller(argument(decoder, SLOT_RESULT), argument(decoder, 3));
    bool is_text =
        argument(decoder, 0) != READ_PAYLOAD && size && size <= decoder->style->string_limit + 1;
    const uint8_t *last = is_text ? peek_all(decoder, number_in(datum) + size - 1, 1) : NULL;
    show_data(decoder, number_in(datum), size - (last && !*last), decoder->style->hex);
}

static const struct format key_text_format = {OUTPUT(show_key_text)};

#define KEY AS(keyring)

const struct format keyctl_operation_format = {
    CHOICE("KEYCTL_???", TAKES(KEYCTL_GET_KEYRING_ID, 0, KEY, INT_AS(signed)),
           TAKES(KEYCTL_JOIN_SESSION_KEYRING, 1, AS(string)),
           TAKES(KEYCTL_UPDATE, 2, KEY, AS(buffer_in), AS(unsigned)), TAKES(KEYCTL_REVOKE, 3, KEY),
           TAKES(KEYCTL_CHOWN, 4, KEY, AS(owner), AS(owner)),
           TAKES(KEYCTL_SETPERM, 5, KEY, INT_AS(rights)),
           TAKES(KEYCTL_DESCRIBE, 6, KEY, AS(key_text), AS(unsigned)), TAKES(KEYCTL_CLEAR, 7, KEY),
           TAKES(KEYCTL_LINK, 8, KEY, KEY), TAKES(KEYCTL_UNLINK, 9, KEY, KEY),
           TAKES(KEYCTL_SEARCH, 10, KEY, AS(string), AS(string), KEY),
           TAKES(KEYCTL_READ, 11, KEY, AS(key_text), AS(unsigned)),
           TAKES(KEYCTL_INSTANTIATE, 12, KEY, AS(buffer_in), AS(unsigned), KEY),
           TAKES(KEYCTL_NEGATE, 13, KEY, AS(count), KEY),
           TAKES(KEYCTL_SET_REQKEY_KEYRING, 14, INT_AS(default_keyring)),
           TAKES(KEYCTL_SET_TIMEOUT, 15, KEY, AS(count)), TAKES(KEYCTL_ASSUME_AUTHORITY, 16, KEY),
           TAKES(KEYCTL_GET_SECURITY, 17, KEY, AS(key_text), AS(unsigned)),
           BARE(KEYCTL_SESSION_TO_PARENT, 18),
           TAKES(KEYCTL_REJECT, 19, KEY, AS(count), INT_AS(error), KEY),
           TAKES(KEYCTL_INSTANTIATE_IOV, 20, KEY, IN_ARRAY(iovec, 3), AS(unsigned), KEY),
           TAKES(KEYCTL_INVALIDATE, 21, KEY), TAKES(KEYCTL_GET_PERSISTENT, 22, AS(owner), KEY),
           N(KEYCTL_DH_COMPUTE, 23), N(KEYCTL_PKEY_QUERY, 24), N(KEYCTL_PKEY_ENCRYPT, 25),
           N(KEYCTL_PKEY_DECRYPT, 26), N(KEYCTL_PKEY_SIGN, 27), N(KEYCTL_PKEY_VERIFY, 28),
           TAKES(KEYCTL_RESTRICT_KEYRING, 29, KEY, AS(string), AS(string)),
           TAKES(KEYCTL_MOVE, 30, KEY, KEY, KEY, INT_AS(move_flags_of_key)),
           N(KEYCTL_CAPABILITIES, 31), N(KEYCTL_WATCH_KEY, 32))};
const struct format keyctl_second_format = {OPERAND(1, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_third_format = {OPERAND(2, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_fourth_format = {OPERAND(3, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_fifth_format = {OPERAND(4, AS(keyctl_operation), 0, AS(hex))};
