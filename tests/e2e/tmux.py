"""A shell in a terminal, on a tmux server of the test's own."""
import itertools
import os
import shlex
import shutil
import subprocess

from harness import PROGRAM, wait_until

_numbers = itertools.count(1)


class Tmux:
    """`case` is a harness Case. The shell starts in its folder, with `satrun` on the path."""

    def __init__(self, case, width=80, height=24):
        if not shutil.which('tmux'):
            case.skipTest('needs tmux')
        self._socket = case.folder / f'tmux-{next(_numbers)}'
        self._open = True
        shell = shlex.join(['env', f'PATH={PROGRAM.parent}:{os.environ["PATH"]}', 'PS1=$ ', 'HISTFILE=', 'TERM=screen',
                            'bash', '--norc', '--noprofile'])
        self.tmux('new-session', '-d', '-x', width, '-y', height, '-c', case.folder, shell)
        case.addCleanup(self.close)
        self.wait_for('$')

    def tmux(self, *words):
        command = ['tmux', '-u', '-f', os.devnull, '-S', self._socket, *words]
        return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                              env={**os.environ, 'LC_ALL': 'C.UTF-8'}).stdout.decode()

    def close(self):
        """As when its window is closed."""
        if self._open:
            self._open = False
            self.tmux('kill-server')

    def press(self, *keys):
        """Keys by their tmux names: 'Enter', 'C-c', 'Down', 'q'."""
        self.tmux('send-keys', *keys)

    def enter(self, text):
        self.tmux('send-keys', '-l', text + '\r')

    def resize(self, width, height):
        self.tmux('resize-window', '-x', width, '-y', height)

    def text(self):
        return self.tmux('capture-pane', '-p')

    def _wait_for_part(self, split, texts):
        try:
            return wait_until(lambda: next((part for part in split(self.text())
                                            if all(text in part for text in texts)), None), repr(texts))
        except AssertionError as fault:
            raise AssertionError(f'{fault}; the screen shows:\n{self.text()}') from None

    def wait_for(self, *texts):
        """Returns the screen once it shows all of them."""
        return self._wait_for_part(lambda screen: [screen], texts)

    def wait_for_row(self, *texts):
        """Returns the line that shows all of them."""
        return self._wait_for_part(str.splitlines, texts)
