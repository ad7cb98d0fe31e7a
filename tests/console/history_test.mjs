// What the console shows of the past: the history, events, and applications that have ended.

import assert from 'node:assert/strict';
import {describe, it} from 'node:test';
import {fileURLToPath} from 'node:url';

import {
  browser, NAMES, open, QUEUES, row, says, server, shows, startCluster, useBrowser,
} from './page.mjs';
import {application, node, release, task} from './server.mjs';

const NO_HISTORY = fileURLToPath(new URL('no_history.yaml', import.meta.url));

const removal = (id) => `remove {applicationID: "${id}"}`;

describe('the console, of the past', () => {
  useBrowser();

  it('shows usage by queue and by user over days, and the runs of those days', async () => {
    await startCluster();
    await server.send('Application', [removal('site')]);
    await open('history');
    await shows('.legend span', ['root.eng.batch', 'root.web']);
    assert.equal((await browser.texts('.day')).length, 7);
    await shows('.day:last-child i', ['', '']);
    await browser.click('[data-value=user]');
    await shows('.legend span', ['alice']);
    await shows(NAMES, ['etl', 'report', 'site']);
    await browser.press('/WEB');
    await shows(NAMES, ['site']);
    await browser.click(row(1));
    await says('.panel', /StateRemoved.*vcore-hours.*Events.*site-1 allocated on node large/s);
  });

  it("finds an application's events behind thousands of others", async () => {
    await startCluster();
    await server.send('Allocation',
      Array.from({length: 6000}, (_, index) => task('report', `more-${index}`, 99)));
    await open('events?q=site');
    await says('.rows', 'submitted');
    await open('applications?id=site');
    await says('.panel', 'submitted to queue root.web by alice');
  });

  it('links an event to its own partition', async () => {
    await startCluster();
    await server.register(QUEUES, 'west');
    await server.send('Node', [node('elsewhere', 1)], 'west');
    await open('events?q=elsewhere');
    await browser.click(row(1));
    await browser.click('.panel a');
    await shows('[aria-selected=true] b', ['elsewhere']);
  });

  it('keeps a link alive after the end, and tells two runs of a name apart', async () => {
    await startCluster();
    await open('applications?q=site');
    await browser.click(row(1));
    await says('.panel', 'StateRunning');
    await server.send('Allocation', [release('site')]);
    await server.send('Application', [removal('site')]);
    await says('.panel', 'StateCompleted');
    await server.send('Application', [application('site', 'root.web', 'carol')]);
    await says('.rows', 'carol');
    await says('.panel', /StateCompleted.*Useralice/s);
    await browser.click(row(1));
    await says('.panel', 'Usercarol');
    assert.doesNotMatch((await browser.texts('.panel'))[0], /alice/);
  });

  for (const flags of [[], ['--settings', NO_HISTORY]]) {
    it(`shows each rejection of one name, with ${flags.length ? 'no' : 'a'} history`, async () => {
      await startCluster(...flags);
      await server.send('Application', [application('astray', 'root.eng', 'first')]);
      await server.send('Application', [application('astray', 'root.eng', 'second')]);
      await open('applications?id=astray');
      await says('.panel', /StateRejected.*Usersecond/s);
      await open('applications?state=rejected');
      await browser.click(row(2));
      await says('.panel', 'Userfirst');
      await shows(`[aria-selected=true]:not(${row(2)})`, []);
    });
  }
});
