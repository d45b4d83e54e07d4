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

from harness import TIMEOUT_S, free_port, wait_until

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

    def evaluate(self, expression, *arguments):
        """The value of a JavaScript expression, which sees `arguments`."""
        return self.command('POST', '/execute/sync', script=f'return {expression}', args=arguments)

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
        self.command('POST', self._element(selector) + '/click')

    def type(self, selector, text):
        self.command('POST', self._element(selector) + '/value', text=text)

    def errors(self):
        """Script errors, failed loads and policy violations since the last call."""
        return [entry['message'] for entry in self.command('POST', '/se/log', type='browser')]

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.command('GET', '/screenshot')))
