// Headless Chromium, driven through chromedriver's WebDriver protocol.

import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

import {eventually, start} from './process.mjs';

export const KEY = {
  backspace: '\uE003', tab: '\uE004', enter: '\uE007', escape: '\uE00C', end: '\uE010',
  left: '\uE012', right: '\uE014', down: '\uE015',
};

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-dev-shm-usage', '--window-size=1360,900',
  // Chromium would otherwise load two pages for an address bar that nobody sees.
  '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup',
  // The browser talks to the server under test and to nobody else.
  '--disable-background-networking', '--disable-component-update', '--disable-sync',
  '--disable-quic', '--no-first-run', '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  // So it can do without its sandbox, with which it does not start as root, in a
  // container or in a chroot.
  '--no-sandbox',
];

export async function startBrowser() {
  const directory = mkdtempSync(join(tmpdir(), 'berth-browser-'));
  const driver = await start('chromedriver', ['--port=0'], /successfully on port (\d+)\./,
    {TMPDIR: directory});
  let base = `http://127.0.0.1:${driver.match[1]}/session`;

  async function command(path, body, method = 'POST') {
    const response = await fetch(base + path, {method, body: JSON.stringify(body)});
    const {value} = await response.json();
    if (!response.ok) throw new Error(`${path} ${JSON.stringify(body)}: ${value.message}`);
    return value;
  }

  const {sessionId} = await command('', {capabilities: {alwaysMatch: {
    'goog:chromeOptions': {args: FLAGS}, 'goog:loggingPrefs': {browser: 'SEVERE'},
    timeouts: {script: 120000},
  }}});
  base += `/${sessionId}`;

  /** Runs a function in the page, and waits for it if it is async. */
  const run = (code, ...args) =>
    command('/execute/sync', {script: `return (${code})(...arguments)`, args});

  return {
    run,
    devTools: (cmd, params) => command('/goog/cdp/execute', {cmd, params}),
    async open(url) {
      const current = await command('/url', undefined, 'GET');
      await command('/url', {url});
      // An address that differs only after `#` keeps the page.
      if (current.split('#')[0] === url.split('#')[0]) await command('/refresh', {});
    },
    texts: (selector) => run((wanted) =>
      [...document.querySelectorAll(wanted)].map((each) => each.textContent), selector),
    /** Waits for the element to appear. */
    click: (selector) => eventually(async () => {
      const element = await command('/element', {using: 'css selector', value: selector});
      await command(`/element/${Object.values(element)[0]}/click`, {});
    }),
    press: (keys) => command('/actions', {actions: [{type: 'key', id: 'keyboard',
      actions: [...keys].flatMap((value) => [{type: 'keyDown', value}, {type: 'keyUp', value}])}]}),
    /** Exceptions and policy violations since the last call. Failed requests are left out. */
    errors: async () => (await command('/se/log', {type: 'browser'}))
      .filter(({source}) => source !== 'network').map(({message}) => message),
    async stop() {
      await command('', undefined, 'DELETE').finally(driver.stop);
      rmSync(directory, {recursive: true, force: true, maxRetries: 5});
    },
  };
}
