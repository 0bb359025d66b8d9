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
           N(KEY_REQKEY_DEFL_REQUESTOR_KEYRING, 7)),
    .radix = RADIX_SIGNED};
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

static const struct format exchange_keys_format = {STRUCTURE(12, 12, FIELD(private, 0, 4, keyring),
                                                             FIELD(prime, 4, 4, keyring),
                                                             FIELD(base, 8, 4, keyring))};

static void show_other_info(struct decoder *decoder, struct datum datum)
{
    uint64_t size = load(datum.record + 2 * word_size(decoder), 4);
    if (size)
        show_data(decoder, number_in(datum), size, decoder->style->hex);
    else
        print_address(decoder->out, number_in(datum));
}

static void show_secret(struct decoder *decoder, struct datum datum)
{
    show_data(decoder, number_in(datum),
              smaller(argument(decoder, SLOT_RESULT), argument(decoder, 3)), decoder->style->hex);
}

static const struct format spare_format = {ARRAY_OF(AS(hex32))};
static const struct format derivation_format = {
    STRUCTURE(56, 44, MEMBER(hashname, WORD(0), AS(string)),
              MEMBER(otherinfo, WORD(1), ANONYMOUS(CUSTOM(show_other_info, ON_ENTRY))),
              MEMBER(otherinfolen, AT2(16, 4, 8, 4), AS(unsigned)),
              MEMBER(__spare, AT2(20, 32, 12, 32), AS(spare), UNLESS_ZERO))};
static const struct format key_uses_format = {
    FLAGS("KEYCTL_SUPPORTS_???", N(KEYCTL_SUPPORTS_ENCRYPT, 1), N(KEYCTL_SUPPORTS_DECRYPT, 2),
          N(KEYCTL_SUPPORTS_SIGN, 4), N(KEYCTL_SUPPORTS_VERIFY, 8))};
static const struct format public_key_format = {
    STRUCTURE(56, 56, FIELD(supported_ops, 0, 4, key_uses), FIELD(key_size, 4, 4, unsigned),
              FIELD(max_data_size, 8, 2, unsigned), FIELD(max_sig_size, 10, 2, unsigned),
              FIELD(max_enc_size, 12, 2, unsigned), FIELD(max_dec_size, 14, 2, unsigned),
              FIELD(__spare, 16, 40, spare, UNLESS_ZERO))};

#define KEY_WORK(second_length)                                                                    \
    STRUCTURE(40, 40, FIELD(key_id, 0, 4, keyring), FIELD(in_len, 4, 4, unsigned),                 \
              FIELD(second_length, 8, 4, unsigned), FIELD(__spare, 12, 28, spare, UNLESS_ZERO))

static const struct format transformation_format = {KEY_WORK(out_len)};
static const struct format verification_format = {KEY_WORK(in2_len)};

/* The lengths of the two buffers follow the key's id, in the order of the arguments. */
static void show_key_input(struct decoder *decoder, struct datum datum)
{
    const uint8_t *work =
        peek_all(decoder, argument(decoder, 1), size_of(decoder, AS(verification)));
    if (work)
        show_data(decoder, number_in(datum), load(work + (decoder->slot == 3 ? 4 : 8), 4),
                  decoder->style->hex);
    else
        print_address(decoder->out, number_in(datum));
}

static void show_key_output(struct decoder *decoder, struct datum datum)
{
    show_data(decoder, number_in(datum), argument(decoder, SLOT_RESULT), decoder->style->hex);
}

static const struct format ability_bytes[] = {
    {FLAGS("KEYCTL_CAPS0_???", N(KEYCTL_CAPS0_CAPABILITIES, 1),
           N(KEYCTL_CAPS0_PERSISTENT_KEYRINGS, 2), N(KEYCTL_CAPS0_DIFFIE_HELLMAN, 4),
           N(KEYCTL_CAPS0_PUBLIC_KEY, 8), N(KEYCTL_CAPS0_BIG_KEY, 0x10),
           N(KEYCTL_CAPS0_INVALIDATE, 0x20), N(KEYCTL_CAPS0_RESTRICT_KEYRING, 0x40),
           N(KEYCTL_CAPS0_MOVE, 0x80))},
    {FLAGS("KEYCTL_CAPS1_???", N(KEYCTL_CAPS1_NS_KEYRING_NAME, 1), N(KEYCTL_CAPS1_NS_KEY_TAG, 2),
           N(KEYCTL_CAPS1_NOTIFICATIONS, 4))},
};

static void show_abilities(struct decoder *decoder, struct datum datum)
{
    size_t size = smaller(smaller(argument(decoder, SLOT_RESULT), argument(decoder, 2)), 4096);
    const uint8_t *bytes = peek_or_show_address(decoder, number_in(datum), MAX(size, 1));
    if (!bytes)
        return;
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < size && show_item(decoder, i); i++)
        show_number(decoder, i < COUNT_OF(ability_bytes) ? &ability_bytes[i] : AS(hex), bytes[i]);
    print_end(decoder->out);
}

static const struct format key_input_format = {CUSTOM(show_key_input, ON_ENTRY)};
static const struct format key_output_format = {OUTPUT(show_key_output)};

#define KEY AS(keyring)
#define TRANSFORMS IN(transformation), AS(string), AS(key_input), AS(key_output)

const struct format keyctl_operation_format = {CHOICE(
    "KEYCTL_???", TAKES(KEYCTL_GET_KEYRING_ID, 0, KEY, INT_AS(signed)),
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
    TAKES(KEYCTL_DH_COMPUTE, 23, IN(exchange_keys), ANONYMOUS(OUTPUT(show_secret)), AS(unsigned),
          IN(derivation)),
    TAKES(KEYCTL_PKEY_QUERY, 24, KEY, AS(hex), AS(string), OUT(public_key)),
    TAKES(KEYCTL_PKEY_ENCRYPT, 25, TRANSFORMS), TAKES(KEYCTL_PKEY_DECRYPT, 26, TRANSFORMS),
    TAKES(KEYCTL_PKEY_SIGN, 27, TRANSFORMS),
    TAKES(KEYCTL_PKEY_VERIFY, 28, IN(verification), AS(string), AS(key_input), AS(key_input)),
    TAKES(KEYCTL_RESTRICT_KEYRING, 29, KEY, AS(string), AS(string)),
    TAKES(KEYCTL_MOVE, 30, KEY, KEY, KEY, INT_AS(move_flags_of_key)),
    TAKES(KEYCTL_CAPABILITIES, 31, ANONYMOUS(OUTPUT(show_abilities)), AS(unsigned)),
    N(KEYCTL_WATCH_KEY, 32))};
const struct format keyctl_second_format = {OPERAND(1, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_third_format = {OPERAND(2, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_fourth_format = {OPERAND(3, AS(keyctl_operation), 0, AS(hex))};
const struct format keyctl_fifth_format = {OPERAND(4, AS(keyctl_operation), 0, AS(hex))};
