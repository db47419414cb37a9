/* Each thread's mailbox. Its handler may run on either thread, so it touches nothing of the model but this. */

struct letter {
    /* An echo is what a handler sends back. It has no number, because either thread may send it. */
    uint32_t is_echo, wants_echo;
    uint64_t number;
};

static void handle_letters(const void *items, size_t count, void *argument) {
    struct mail *mail = argument;
    int sender = shmemx_mailbox_sender(mail->box);
    for (const struct letter *letter = items; count > 0; count--, letter++) {
        struct letter echo = {.is_echo = 1};
        if (letter->is_echo) mail->echoes++;
        else CHECK(letter->number == mail->received[sender]++);
        if (!letter->wants_echo) continue;
        shmemx_mailbox_send(mail->box, &echo, sender);
        shmem_ctx_uint64_atomic_inc(mail->ctx, mail->echoed, sender);
    }
}

static void open_mail(struct model *model) {
    struct mail *mail = &model->mail;
    mail->echoed = &model->own->echoed;
    CHECK(shmem_team_create_ctx(model->team, 0, &mail->ctx) == 0 && shmemx_cntr_create(&mail->handled) == 0);
    CHECK(shmemx_mailbox_create(model->team, sizeof(struct letter), handle_letters, mail, &mail->box) == 0);
    shmemx_mailbox_bind_cntr(mail->box, mail->handled);
    /* Any thread may run the handler from now on, so no letter is sent before all members have their mailbox. */
    shmem_team_sync(model->team);
}

/* A long run fills every slot while its target is in a barrier, or waits for a counter. */
static void send_letters(struct model *model) {
    struct mail *mail = &model->mail;
    int pe = below(&model->random, n_pes);
    for (uint64_t left = 1 + below(&model->random, below(&model->random, 40) ? 20 : 80000); left > 0; left--) {
        struct letter letter = {.wants_echo = left < 3, .number = mail->sent[pe]++};
        mail->echoes_due += letter.wants_echo;
        if (left % 64) shmemx_mailbox_send(mail->box, &letter, pe);
        else shmemx_mailbox_send_many(mail->box, &letter, 1, pe);
    }
    if (below(&model->random, 4) == 0) shmemx_mailbox_flush(mail->box);
    if (below(&model->random, 4) == 0) shmemx_mailbox_poll(mail->box);
}

static void finish_mail(struct model *model) {
    struct mail *mail = &model->mail;
    uint64_t handled = 0;
    for (int pe = 0; pe < n_pes; pe++) shmem_ctx_uint64_p(mail->ctx, &model->own->letters_due[me], mail->sent[pe], pe);
    shmemx_mailbox_finish(&mail->box, 1);
    shmem_ctx_quiet(mail->ctx);
    shmem_team_sync(model->team);
    for (int pe = 0; pe < n_pes; handled += mail->received[pe++]) CHECK(mail->received[pe] == model->own->letters_due[pe]);
    CHECK(mail->echoes == mail->echoes_due && model->own->echoed == mail->echoes_due);
    CHECK(shmemx_cntr_read(mail->handled) == handled + mail->echoes);
    shmem_team_sync(model->team);
}

/* Some mailboxes are left for finalize to end, which is allowed once they are finished. */
static void close_mail(struct model *model) {
    finish_mail(model);
    if (below(&model->shared_random, 4)) shmemx_mailbox_destroy(model->mail.box);
    shmemx_cntr_destroy(model->mail.handled);
    shmem_ctx_destroy(model->mail.ctx);
}
