/* Listing, opening and querying devices. */
#include "stand_in.h"

#include <arpa/inet.h>
#include <glob.h>

/* Scans a file of the device, and leaves `value` alone if there is none. */
static void scan(const struct ibv_device *device, const char *name, const char *format, void *value) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", device->ibdev_path, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    if (fscanf(file, format, value) != 1) broken_rule(path);
    fclose(file);
}

struct ibv_device **ibv_get_device_list(int *count) {
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/class/infiniband/*", getenv("SYSFS_PATH"));
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    struct ibv_device **list = calloc(found.gl_pathc + 1, sizeof *list);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        list[i] = calloc(1, sizeof **list);
        list[i]->transport_type = IBV_TRANSPORT_IB;
        snprintf(list[i]->name, sizeof list[i]->name, "%s", basename(found.gl_pathv[i]));
        snprintf(list[i]->ibdev_path, sizeof list[i]->ibdev_path, "%s", found.gl_pathv[i]);
    }
    if (count) *count = found.gl_pathc;
    globfree(&found);
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {
    for (struct ibv_device **device = list; *device; device++) free(*device);
    free(list);
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct context *context = allocate(sizeof *context);
    *context = (struct context){
        .verbs = {.device = &context->device, .ops = operations},
        .device = *device,
        .port = {.max_qp = 1 << 17, .max_cqe = 32767, .max_srq_wr = 16383, .service_level = ANY, .traffic_class = ANY},
        .process = getpid(),
    };
    struct port *port = &context->port;
    char text[64] = "";
    scan(device, "ports/1/link_layer", "%63s", text);
    port->is_infiniband = strcmp(text, "InfiniBand") == 0;
    scan(device, "ports/1/gids/0", "%63s", text);
    inet_pton(AF_INET6, text, port->gid.raw);
    scan(device, "ports/1/lid", "%i", &port->lid);
    scan(device, "max_qp", "%i", &port->max_qp);
    scan(device, "max_cqe", "%i", &port->max_cqe);
    scan(device, "max_srq_wr", "%i", &port->max_srq_wr);
    scan(device, "service_level", "%i", &port->service_level);
    scan(device, "traffic_class", "%i", &port->traffic_class);
    for (int index = 0; index < PARTITION_KEYS; index++) {
        snprintf(text, sizeof text, "ports/1/pkeys/%d", index);
        scan(device, text, "%hx", &port->keys[index]);
    }
    return &context->verbs;
}

int ibv_close_device(UNUSED struct ibv_context *context) { return 0; }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes) {
    *attributes = (struct ibv_device_attr){
        .max_qp = context_of(context)->port.max_qp,
        .max_qp_wr = 8192,
        .max_cqe = context_of(context)->port.max_cqe,
        .max_srq = 1024,
        .max_srq_wr = context_of(context)->port.max_srq_wr,
        .max_qp_rd_atom = READS_AT_ONCE,
        .max_qp_init_rd_atom = READS_AT_ONCE,
        .atomic_cap = IBV_ATOMIC_HCA,
        .phys_port_cnt = 1,
    };
    return 0;
}

int ibv_query_port(struct ibv_context *context, UNUSED uint8_t number, struct _compat_ibv_port_attr *result) {
    const struct port *port = &context_of(context)->port;
    struct ibv_port_attr attributes = {
        .state = IBV_PORT_ACTIVE,
        .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1,
        .max_msg_sz = 1 << 30,
        .pkey_tbl_len = PARTITION_KEYS,
        .lid = port->lid,
        .link_layer = port->is_infiniband ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET,
    };
    /* The exported function fills only the fields that its first version had. */
    memcpy(result, &attributes, offsetof(struct ibv_port_attr, port_cap_flags2));
    return 0;
}

int ibv_query_pkey(struct ibv_context *context, UNUSED uint8_t number, int index, __be16 *key) {
    if (index >= PARTITION_KEYS) return -1;
    *key = htons(context_of(context)->port.keys[index]);
    return 0;
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries, UNUSED size_t capacity,
                             UNUSED uint32_t flags, UNUSED size_t entry_bytes) {
    const struct port *port = &context_of(context)->port;
    int type = port->is_infiniband ? IBV_GID_TYPE_IB : IBV_GID_TYPE_ROCE_V2;
    entries[0] = (struct ibv_gid_entry){.gid = port->gid, .port_num = 1, .gid_type = type};
    return 1;
}

int ibv_fork_init(void) { return 0; }

enum ibv_fork_status ibv_is_fork_initialized(void) { return IBV_FORK_UNNEEDED; }

const char *ibv_wc_status_str(enum ibv_wc_status status) {
    switch (status) {
    case IBV_WC_RETRY_EXC_ERR: return "transport retry counter exceeded";
    case IBV_WC_REM_ACCESS_ERR: return "remote access error";
    default: return "Work Request Flushed Error";
    }
}
