/* Unit 7, as libmodbus plays it: `modbus_peer PORT` on loopback, or `modbus_peer rtu` on a pseudo-terminal.
 * It prints its address. Register 100 follows 300, and 101 holds 55. */
#include <fcntl.h>
#include <modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>

static modbus_t *open_terminal(void)
{
    int ours = posix_openpt(O_RDWR | O_NOCTTY);
    int theirs = ours < 0 || unlockpt(ours) != 0 ? -1 : open(ptsname(ours), O_RDWR | O_NOCTTY);
    struct termios raw;
    if (theirs < 0 || tcgetattr(theirs, &raw) != 0)
        return NULL;
    cfmakeraw(&raw);
    tcsetattr(theirs, TCSANOW, &raw);
    modbus_t *modbus = modbus_new_rtu("unused", 115200, 'N', 8, 1);
    modbus_set_socket(modbus, ours);
    printf("serial://%s?baud=115200\n", ptsname(ours));
    fflush(stdout);
    return modbus;
}

static modbus_t *await_client(const char *port)
{
    modbus_t *modbus = modbus_new_tcp("127.0.0.1", (int)strtol(port, NULL, 10));
    int listener = modbus_tcp_listen(modbus, 1);
    printf("tcp://127.0.0.1:%s\n", port);
    fflush(stdout);
    return listener < 0 || modbus_tcp_accept(modbus, &listener) < 0 ? NULL : modbus;
}

int main(int argc, char **argv)
{
    modbus_t *modbus = argc != 2 ? NULL : strcmp(argv[1], "rtu") == 0 ? open_terminal() : await_client(argv[1]);
    if (!modbus)
        return EXIT_FAILURE;
    modbus_set_slave(modbus, 7);
    modbus_mapping_t *map = modbus_mapping_new(16, 0, 400, 0);
    map->tab_registers[101] = 55;
    uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
    for (int size; (size = modbus_receive(modbus, request)) >= 0;) {
        modbus_reply(modbus, request, size, map);
        map->tab_registers[100] = map->tab_registers[300];
    }
    modbus_mapping_free(map);
    modbus_free(modbus);
    return EXIT_SUCCESS;
}
