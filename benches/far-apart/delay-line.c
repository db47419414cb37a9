/* A long wire, for kernels without netem: it makes two TUN devices, and passes each packet from one to the other
 * after a delay. It goes into the background once the devices exist.
 * Usage: delay-line DEVICE_A DEVICE_B MICROSECONDS */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000L
enum { SLOTS = 1024, LARGEST_PACKET = 65536 };

/* The packets in flight are those from `oldest` up to `next`, modulo SLOTS. */
static struct packet {
    long due_ns;
    int to;
    ssize_t bytes;
    char data[LARGEST_PACKET];
} wire[SLOTS];
static long oldest, next;

static bool has_room(void) { return next - oldest < SLOTS; }

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int open_device(const char *name) {
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
    snprintf(request.ifr_name, IFNAMSIZ, "%s", name);
    int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (device < 0 || ioctl(device, TUNSETIFF, &request) != 0)
        err(EXIT_FAILURE, "cannot make the device %s through /dev/net/tun", name);
    return device;
}

static void take_packets(int from, int to, long delay_ns) {
    for (; has_room(); next++) {
        struct packet *packet = &wire[next % SLOTS];
        packet->bytes = read(from, packet->data, LARGEST_PACKET);
        if (packet->bytes <= 0) return;
        packet->due_ns = now_ns() + delay_ns;
        packet->to = to;
    }
}

/* Returns the nanoseconds until the next packet is due, or a second if none is in flight. */
static long deliver_due_packets(void) {
    for (; oldest < next; oldest++) {
        struct packet *packet = &wire[oldest % SLOTS];
        long left_ns = packet->due_ns - now_ns();
        if (left_ns > 0) return left_ns;
        /* EIO means that the far end is not up yet. */
        if (write(packet->to, packet->data, packet->bytes) < 0 && errno != EIO) err(EXIT_FAILURE, "write");
    }
    return SECOND;
}

int main(int argc, char **argv) {
    if (argc != 4) errx(2, "usage: delay-line DEVICE_A DEVICE_B MICROSECONDS");
    struct pollfd ends[2] = {{open_device(argv[1]), POLLIN, 0}, {open_device(argv[2]), POLLIN, 0}};
    long delay_ns = atol(argv[3]) * 1000;
    if (daemon(1, 1) != 0) err(EXIT_FAILURE, "daemon");
    /* Spinning PEs must not make packets late. A container may refuse the first of these, or both. */
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0 && nice(-20) == -1)
        warn("cannot raise the priority, so packets may be late");
    for (;;) {
        long left_ns = deliver_due_packets();
        ppoll(ends, has_room() ? 2 : 0, &(struct timespec){left_ns / SECOND, left_ns % SECOND}, NULL);
        take_packets(ends[0].fd, ends[1].fd, delay_ns);
        take_packets(ends[1].fd, ends[0].fd, delay_ns);
    }
}
