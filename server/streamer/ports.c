#include "streamer/ports.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/files.h"

/* Below Linux's ephemeral ports and Kubernetes's node ports, above any that browsers refuse. */
#define ANY_PORTS "20000-29999"

void port_set_add(PortSet *set, int port)
{
    set->bits[port / 8] |= (uint8_t)(1U << (port % 8));
}

void port_set_remove(PortSet *set, int port)
{
    set->bits[port / 8] &= (uint8_t)~(1U << (port % 8));
}

bool port_set_has(const PortSet *set, int port)
{
    return (set->bits[port / 8] >> (port % 8) & 1) != 0;
}

static bool read_port(const char **text, int *port)
{
    char *end = NULL;
    guint64 value = g_ascii_isdigit(**text) ? g_ascii_strtoull(*text, &end, 10) : 0;
    if (value == 0 || value >= PORT_COUNT) {
        return false;
    }
    *port = (int)value;
    *text = end + strspn(end, " ");
    return true;
}

static bool read_range(const char **text, PortSet *set)
{
    int first = 0;
    if (!read_port(text, &first)) {
        return false;
    }
    int last = first;
    if (**text == '-' || **text == ':') {
        *text += 1 + strspn(*text + 1, " ");
        if (!read_port(text, &last) || last < first) {
            return false;
        }
    }
    for (int port = first; port <= last; port++) {
        port_set_add(set, port);
    }
    return true;
}

bool port_pool_init(PortPool *pool, const char *setting, const char *text, Error **error)
{
    bool blank = text == NULL || text[strspn(text, ", ")] == '\0';
    *pool = (PortPool){.setting = setting, .at_random = blank};
    const char *rest = blank ? ANY_PORTS : text;
    while (*(rest += strspn(rest, ", ")) != '\0') {
        if (!read_range(&rest, &pool->ports)) {
            return error_set(error, ERROR_UNPROCESSABLE, "invalid_port_pool",
                             "Give ports from 1 to 65535 and rising ranges, such as 9001-9003, "
                             "49152:49154 or 9001, 9005.",
                             "The setting %s is not a list of ports: \"%s\".", setting, text);
        }
    }
    return true;
}

static bool is_used_here(int port)
{
    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int yes = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    return bind(fd, (struct sockaddr *)&address, sizeof address) != 0 && errno == EADDRINUSE;
}

int port_pool_pick(const PortPool *pool, const PortSet *ours, const PortSet *busy, bool check_here,
                   Error **error)
{
    g_autoptr(GArray) ports = g_array_new(false, false, sizeof(int));
    for (int port = 1; port < PORT_COUNT; port++) {
        if (port_set_has(&pool->ports, port)) {
            g_array_append_val(ports, port);
        }
    }
    guint start = pool->at_random ? (guint)g_random_int_range(0, (int)ports->len) : 0;
    for (guint i = 0; i < ports->len; i++) {
        int port = g_array_index(ports, int, (start + i) % ports->len);
        if (!port_set_has(ours, port) && !port_set_has(busy, port) &&
            !(check_here && is_used_here(port))) {
            return port;
        }
    }
    error_set(error, ERROR_CONFLICT, "ports_exhausted",
              "Close another report's Nsight GUI tab, or allow more ports in the settings.",
              "Every port that %s allows is in use (%u in all).", pool->setting, ports->len);
    return 0;
}
