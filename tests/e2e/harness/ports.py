"""Port numbers that stay this process's own, though something else binds them later."""
import random
import socket

# Below the ports that the kernel hands out by itself, so no outgoing connection can take one meanwhile.
CANDIDATES = range(20000, 30000)


def _can_bind(kind, port):
    with socket.socket(socket.AF_INET, kind) as probe:
        try:
            probe.bind(('127.0.0.1', port))
        except OSError:
            return False
    return True


def free_port():
    """A port for TCP or UDP. Its claim is an abstract socket name, which ends with this process."""
    for port in random.SystemRandom().sample(CANDIDATES, 500):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f'\0satrun-test-port-{port}')
        except OSError:
            claim.close()
            continue
        claim.detach()
        if _can_bind(socket.SOCK_STREAM, port) and _can_bind(socket.SOCK_DGRAM, port):
            return port
    raise AssertionError('no free port')
