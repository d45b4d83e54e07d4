"""Headless Chromium, driven through chromedriver with the standard library alone.

    page = open_browser(self)          # skips the test where Chromium is absent
    page.visit(path.as_uri())
    page.click('#more')
    page.wait_for_text('#outcome', 'Passed')
    self.assertEqual(page.errors(), [])
"""
import base64
import http.client
import json
import os
import shutil
from pathlib import Path

from harness import TIMEOUT_S, Case, free_port, wait_until

# Without these, Chromium calls its maker's hosts at every start.
FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
         '--disable-component-update', '--disable-sync', '--disable-dev-shm-usage']
ELEMENT = 'element-6066-11e4-a52e-4f735466cecf'


class WebDriverError(AssertionError):
    pass


def open_browser(case, width=1400, height=900, scripts=True):
    """A browser that ends with the test. `case` is a harness Case."""
    chromium = shutil.which('chromium') or shutil.which('chromium-browser')
    driver = shutil.which('chromedriver')
    if not chromium or not driver:
        case.skipTest('needs chromium and chromedriver')
    port = free_port()
    case.spawn(driver, f'--port={port}').wait_for_output('started successfully')
    flags = [*FLAGS, f'--user-data-dir={case.folder}/chromium-{port}', f'--window-size={width},{height}']
    if os.geteuid() == 0:
        flags.append('--no-sandbox')
    settings = {'profile.managed_default_content_settings.javascript': 1 if scripts else 2}
    browser = Browser(port, {'binary': chromium, 'args': flags, 'prefs': settings})
    case.addCleanup(browser.close)
    return browser


def share_browser(case, width=1400, height=900):
    """One browser for all the tests of a class, on an empty page and without stored data for each."""
    tests = type(case)
    if '_browser' not in vars(tests):
        owner = Case()
        owner.setUp()
        tests.addClassCleanup(owner.doCleanups)
        tests._browser = open_browser(owner)
    browser = tests._browser
    browser.emulate(width, height)
    browser.errors()
    case.addCleanup(browser.leave)
    return browser


class Browser:
    """Elements are named by CSS selectors."""

    def __init__(self, port, options):
        self._port = port
        self._session = '/session'
        wanted = {'goog:chromeOptions': options, 'goog:loggingPrefs': {'browser': 'SEVERE'}}
        self._session += '/' + self.command('POST', '', capabilities={'alwaysMatch': wanted})['sessionId']

    def command(self, method, path, **body):
        """Any WebDriver command of this session."""
        connection = http.client.HTTPConnection('127.0.0.1', self._port, timeout=2 * TIMEOUT_S)
        try:
            connection.request(method, self._session + path, json.dumps(body) if method == 'POST' else None)
            response = connection.getresponse()
            value = json.load(response)['value']
        finally:
            connection.close()
        if response.status != 200:
            raise WebDriverError(value['message'])
        return value

    def close(self):
        self.command('DELETE', '')

    def visit(self, url):
        self.command('POST', '/url', url=url)

    def leave(self):
        self.evaluate("location.protocol == 'http:' && (localStorage.clear(), sessionStorage.clear())")
        self.visit('about:blank')

    def reload(self):
        self.command('POST', '/refresh')

    def box(self, selector):
        """Where an element is in the window: `left`, `top`, `right`, `bottom`, `width` and `height`."""
        self.wait_for_text(selector)
        return self.evaluate('document.querySelector(arguments[0]).getBoundingClientRect().toJSON()', selector)

    def mouse(self, *moves):
        """Each is 'down', 'up', or a place in the window."""
        actions = [{'type': f'pointer{move.title()}', 'button': 0} if isinstance(move, str) else
                   {'type': 'pointerMove', 'duration': 0, 'x': round(move[0]), 'y': round(move[1])} for move in moves]
        self.command('POST', '/actions', actions=[{'type': 'pointer', 'id': 'mouse', 'actions': actions}])

    def double_click(self, selector, between=lambda: None):
        """Both clicks land on the same place, whatever is there once `between` returns."""
        box = self.box(selector)
        place = {'x': box['left'] + box['width'] / 2, 'y': box['top'] + box['height'] / 2, 'button': 'left'}
        for count in (1, 2):
            for kind in ('mousePressed', 'mouseReleased'):
                self._devtools('Input.dispatchMouseEvent', type=kind, clickCount=count, **place)
            if count == 1:
                between()

    def hold_enter(self, selector):
        """Keeps Enter down on an element until it has repeated a few times."""
        self.evaluate('document.querySelector(arguments[0]).focus()', selector)
        key = {'key': 'Enter', 'code': 'Enter', 'windowsVirtualKeyCode': 13}
        for count in range(4):
            self._devtools('Input.dispatchKeyEvent', type='keyDown', text='\r', autoRepeat=count > 0, **key)
        self._devtools('Input.dispatchKeyEvent', type='keyUp', **key)

    def evaluate(self, expression, *arguments):
        """The value of a JavaScript expression, which sees `arguments`."""
        return self.command('POST', '/execute/sync', script=f'return {expression.lstrip()}', args=arguments)

    def texts(self, selector):
        """The text of each visible element that matches."""
        return self.evaluate('[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())'
                             '.map(e => e.innerText ?? e.textContent)', selector)

    def wait_for_text(self, selector, text=''):
        wait_until(lambda: any(text in found for found in self.texts(selector)), f'{text!r} in {selector}')

    def _element(self, selector):
        self.wait_for_text(selector)
        return '/element/' + self.command('POST', '/element', using='css selector', value=selector)[ELEMENT]

    def click(self, selector):
        element = self._element(selector)
        # The driver would leave it under a bar that stays at the top.
        self.evaluate("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})", selector)
        self.command('POST', element + '/click')

    def click_place(self, selector):
        """Clicks where an element is, as a person does. For one that the page may replace with its like."""
        box = self.box(selector)
        self.mouse((box['left'] + box['width'] / 2, box['top'] + box['height'] / 2), 'down', 'up')

    def paste(self, selector, text):
        """Unlike `type`, it never shows the page a part of the text."""
        self.type(selector, '')
        self._devtools('Input.insertText', text=text)

    def type(self, selector, text):
        self.command('POST', self._element(selector) + '/value', text=text)

    def errors(self):
        """Script errors, failed loads and policy violations since the last call."""
        return [entry['message'] for entry in self.command('POST', '/se/log', type='browser')]

    def emulate(self, width, height, dark=False):
        """A screen of just this size, which a window cannot be if it is a phone's."""
        self._devtools('Emulation.setDeviceMetricsOverride', width=width, height=height, deviceScaleFactor=1,
                       mobile=False)
        self._devtools('Emulation.setEmulatedMedia',
                       features=[{'name': 'prefers-color-scheme', 'value': 'dark' if dark else 'light'}])

    def ask_for(self, languages):
        """The Accept-Language of its requests from now on."""
        self._devtools('Network.enable')
        self._devtools('Network.setUserAgentOverride', userAgent='', acceptLanguage=languages)

    def print_a4(self, path):
        pdf = self._devtools('Page.printToPDF', paperWidth=8.27, paperHeight=11.69)
        Path(path).write_bytes(base64.b64decode(pdf['data']))

    def _devtools(self, name, **parameters):
        return self.command('POST', '/goog/cdp/execute', cmd=name, params=parameters)
