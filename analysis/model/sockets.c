/* The socket calls, where they are counted. */
#include "analysis/model/state.h"

void learn_peer(struct model *model, const struct open_file *socket)
{
    static const char several[] = "several";
    const char *peer = event_string(model->event, ATTACH_STRING, SLOT_PEER);
    struct file *file = socket ? file_of(socket) : NULL;
    if (!peer || !file || file->peer_address == several ||
        (file->peer_address && strcmp(file->peer_address, peer) == 0))
        return;
    file->peer_address = file->pooled || (file->peer_address && file->accessed)
                             ? several
                             : arena_string(&model->arena, peer);
}

void apply_socket_call(struct model *model)
{
    const struct event *event = model->event;
    enum operation operation = syscall_row(event->call)->operation;
    learn_peer(model, operation == OP_ACCEPT ? model->effect.made[0] : model->effect.open[0]);
    if (event_succeeded(event) && operation != OP_ACCEPT && operation != OP_CONNECT)
        apply_socket_transfer(model, operation == OP_SEND || operation == OP_SEND_FDS);
}
