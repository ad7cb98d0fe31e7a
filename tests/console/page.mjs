// What the console's tests share: a browser, a small cluster for each case, and ways to wait.

import assert from 'node:assert/strict';
import {after, afterEach, before} from 'node:test';

import {startBrowser} from './browser.mjs';
import {eventually} from './process.mjs';
import {application, node, startServer, task} from './server.mjs';

export const QUEUES = `# <b>Two teams</b>
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: eng
            resources: {guaranteed: {vcore: 2}, max: {vcore: 4}}
            queues: [{name: batch}]
          - name: web
`;
export const NAMES = '.rows b';

export let browser;
export let server;

/** It is stopped after the case. */
export const adopt = (started) => server = started;

export const serve = async (...flags) => adopt(await startServer(...flags));

/** `etl` has 3 of root.eng's 4 cores, so `report` waits for 2. `site` fills `large`. */
export async function startCluster(...flags) {
  await serve(...flags);
  await server.register(QUEUES);
  await server.send('Node', [node('large', 16), node('small', 8)]);
  await server.send('Application', [application('etl', 'root.eng.batch'),
    application('report', 'root.eng.batch', 'bob'), application('site', 'root.web')]);
  await server.send('Allocation', [task('etl', 'etl-1', 3, 'small'),
    task('site', 'site-1', 16, 'large'), task('report', 'report-1', 2)]);
}

export const open = (view) => browser.open(`${server.url}#/${view}`);

/** Waits until the elements have exactly these texts, in any order. */
export const shows = (selector, texts) => eventually(async () =>
  assert.deepEqual((await browser.texts(selector)).sort(), [...texts].sort()));

/** Waits until the elements' text matches a pattern or holds a string. */
export const says = (selector, wanted) => eventually(async () => {
  const text = (await browser.texts(selector)).join('\n');
  assert.ok(wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted),
    `${selector} lacks ${wanted} in: ${text}`);
});

export const row = (number) => `.rows [aria-rowindex="${number + 1}"]`;

export function useBrowser() {
  before(async () => {
    browser = await startBrowser();
  });
  after(() => browser.stop());
  afterEach(async () => {
    if (server) await server.stop();
    assert.deepEqual(await browser.errors(), []);
  });
}
