/* Preloaded into a job on libfabric's tcp provider, this damages bulk data as a faulty adapter would.
 * It finds the self-test's data by its bytes, which are all odd, and so leaves headers alone. */
#define _GNU_SOURCE
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BULK = 16 << 10, SAMPLE = 256 };

static ssize_t damage(unsigned char *data, size_t room, ssize_t received) {
    if (received < BULK || room < BULK)
        return received;
    unsigned char all = 1;
    for (int index = BULK - SAMPLE; index < BULK; index++)
        all &= data[index];
    data[BULK - SAMPLE / 2] ^= all;
    return received;
}

ssize_t recv(int socket, void *data, size_t room, int flags) {
    return damage(data, room, syscall(SYS_recvfrom, socket, data, room, flags, NULL, NULL));
}

ssize_t recvmsg(int socket, struct msghdr *message, int flags) {
    ssize_t received = syscall(SYS_recvmsg, socket, message, flags);
    return received > 0 ? damage(message->msg_iov->iov_base, message->msg_iov->iov_len, received) : received;
}
