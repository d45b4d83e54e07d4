"""Headless Firefox, only to print a page. It is driven through Marionette, which needs no further program."""
import base64
import json
import shutil
import socket
from pathlib import Path

from harness import TIMEOUT_S, free_port, wait_until


def print_in_firefox(case, url, path):
    """Prints the page on A4, to a PDF file. Skips the test where Firefox is absent."""
    firefox = shutil.which('firefox-esr') or shutil.which('firefox')
    if not firefox:
        case.skipTest('needs firefox')
    port = free_port()
    # Without names to look up, and with a proxy that is not there, it cannot call its maker's hosts.
    settings = {'marionette.port': port, 'network.dns.disabled': True, 'network.proxy.type': 1,
                'network.proxy.socks': '127.0.0.1', 'network.proxy.socks_port': free_port(),
                'network.proxy.failover_direct': False}
    profile = case.write(f'firefox-{port}/user.js', ''.join(f'user_pref({json.dumps(name)}, {json.dumps(value)});\n'
                                                            for name, value in settings.items())).parent
    process = case.spawn(firefox, '--headless', '--marionette', '--no-remote', '--profile', profile,
                         env={'HOME': str(profile)})
    with socket.socket() as connection:
        wait_until(lambda: connection.connect_ex(('127.0.0.1', port)) == 0, 'Firefox')
        connection.settimeout(2 * TIMEOUT_S)
        with connection.makefile('rb') as stream:
            def receive():
                return json.loads(stream.read(int(b''.join(iter(lambda: stream.read(1) or b':', b':')))))

            def ask(name, **parameters):
                message = json.dumps([0, 1, name, parameters]).encode()
                connection.sendall(b'%d:%s' % (len(message), message))
                _, _, error, result = receive()
                case.assertIsNone(error)
                return result

            receive()
            ask('WebDriver:NewSession')
            ask('WebDriver:Navigate', url=url)
            pdf = ask('WebDriver:Print', page={'width': 21.0, 'height': 29.7}, background=True)['value']
            Path(path).write_bytes(base64.b64decode(pdf))
            ask('Marionette:Quit')
    process.wait()
