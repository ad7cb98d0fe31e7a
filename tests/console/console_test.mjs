// Drives the console in Chromium, against a real server for each case.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {rmSync} from 'node:fs';
import {get} from 'node:http';
import {describe, it} from 'node:test';
import {fileURLToPath} from 'node:url';

import {KEY} from './browser.mjs';
import {
  adopt, browser, NAMES, open, QUEUES, row, says, serve, server, shows, startCluster, useBrowser,
} from './page.mjs';
import {eventually} from './process.mjs';
import {application, BERTH, fill, node, release, task} from './server.mjs';

const SETTINGS = fileURLToPath(new URL('settings.yaml', import.meta.url));

describe('the console', () => {
  useBrowser();

  it('shows queues against the maximum that they inherit, and folds them', async () => {
    await startCluster();
    await browser.open(server.url);
    await shows(NAMES, ['root', 'eng', 'batch', 'web']);
    await says(row(3), /^batch3 \/ 4\+2 waiting/);
    await says('#summary', '79% 19 of 24');
    assert.deepEqual(await browser.run((selector) => {
      const bar = document.querySelector(`${selector} .bar`);
      return [bar.querySelector('.used').style.width, bar.querySelector('.guarantee').style.left];
    }, row(2)), ['75%', '50%']);

    await browser.click(`${row(2)} .twisty`);
    await shows(NAMES, ['root', 'eng', 'web']);
    await browser.press(KEY.down + KEY.right);
    await shows(NAMES, ['root', 'eng', 'batch', 'web']);
    await browser.press(KEY.enter);
    await browser.click('.panel a');
    await shows(NAMES, ['etl', 'report']);
  });

  it('explains a wait in one click, and sees it end without being asked', async () => {
    await startCluster();
    await open('applications');
    await shows(NAMES, ['etl', 'report', 'site']);
    await browser.click('[data-value=waiting]');
    await shows(NAMES, ['report']);
    await browser.click(row(1));
    const {waits: [wait]} = await (await fetch(`${server.url}berth/v1/explain/report`)).json();
    await shows('.wait .message', [wait.message]);
    await says('.wait .remedy', wait.remedy);
    await says('.wait .when', /0 ahead in its queue; expected to start in ~(1h0m|5\dm)/);
    await says(row(1), /0~(1h0m|5\dm)/);

    await server.send('Allocation', [release('etl')]);
    await says('.panel', 'Nothing is waiting');
    await shows(NAMES, []);
  });

  it('works by keyboard alone', async () => {
    await startCluster();
    await open('queues');
    await says(NAMES, 'root');
    await browser.press('2');
    await says(NAMES, 'site');
    await browser.press('/bob');
    await shows(NAMES, ['report']);
    await browser.press(KEY.down + KEY.enter);
    await shows('.panel:not([hidden]) h2', ['report']);
    await browser.press(KEY.escape);
    await shows('.panel:not([hidden])', []);
  });

  it('lists a rejected application with the reason', async () => {
    await startCluster();
    await server.send('Application', [application('lost', 'root.eng')]);
    await open('applications');
    await browser.click('[data-value=rejected]');
    await shows(NAMES, ['lost']);
    await browser.click(row(1));
    const [{rejectedMessage}] =
      await (await fetch(`${server.url}ws/v1/partition/default/applications/rejected`)).json();
    await shows('.waits', [rejectedMessage]);
  });

  it('shows names that are HTML as text, in every view', async () => {
    const name = '<img src=x onerror="document.title=1"></b>/?#&%41';
    await startCluster();
    await server.send('Node', [node(name, 1)]);
    await server.send('Application', [application(name, 'root.web')]);
    await server.send('Allocation', [task(name, name, 1, name), task(name, `${name}2`, 99)]);
    const hasNoImage = () => shows('main img', []);

    await open('applications?q=onerror');
    await shows(NAMES, [name]);
    await browser.click(row(1));
    await shows('.panel h2', [name]);
    await says('.wait', '99 vcore');
    await hasNoImage();
    await browser.click('.panel .pairs a');
    await shows('.panel[aria-label=Node] .pairs a', [name]);
    await hasNoImage();
    await open('events?q=onerror');
    await says(NAMES, name);
    await hasNoImage();
    await open('configuration');
    await shows('.yaml', [QUEUES]);
  });

  it('is refused markup and inline scripts by its policy', async () => {
    await startCluster();
    const policy = (await fetch(server.url)).headers.get('Content-Security-Policy');
    assert.match(policy, /^default-src 'none'; script-src 'self';/);
    assert.doesNotMatch(policy, /unsafe|\*|http/);
    await open('queues');
    await assert.rejects(browser.run(() => {
      document.body.innerHTML = '<p>';
    }), /TrustedHTML/);
    await browser.errors();
  });

  it('colours nodes by their load of the chosen resource, in light and dark', async () => {
    const colours = (name) => {
      const canvas = document.querySelector('canvas');
      const rgb = [...canvas.getContext('2d').getImageData(10, 10, 1, 1).data.slice(0, 3)];
      return ['#' + rgb.map((part) => part.toString(16).padStart(2, '0')).join(''),
        getComputedStyle(canvas).getPropertyValue(name).trim()];
    };
    const firstCellIs = (band) =>
      eventually(async () => assert.equal(...await browser.run(colours, `--heat-${band}`)));
    const background = () => browser.run(() => getComputedStyle(document.body).backgroundColor);
    await startCluster();
    await open('nodes');
    // `large` has all its cores in use, and a quarter of its memory.
    await firstCellIs(5);
    await browser.click('[data-value=memory]');
    await firstCellIs(2);

    await browser.press(KEY.tab + KEY.right + KEY.right);
    await shows('.caption', ['small: 3Gi of 32Gi memory (9%)']);
    await says('.panel .pairs', 'etl');

    const first = await background();
    await browser.click('#theme');
    await firstCellIs(2);
    const second = await background();
    assert.notEqual(second, first);
    await open('nodes');
    assert.equal(await background(), second);
  });

  it('shows the devices of each node, and sums nodes by domain', async () => {
    const gpus = (amount) => `{resources {key: "gpu" value {value: ${amount}}}}`;
    const attribute = (key, value) => `attributes {key: "${key}" value: "${value}"}`;
    const machine = (id, ...path) => `nodes {nodeID: "${id}" action: CREATE
      schedulableResource ${gpus(2000)} ${attribute('berth.io/devices', 'gpu=2')}
      ${path.map((value, depth) => attribute(['block', 'rack'][depth], value)).join(' ')}}`;
    await serve();
    await server.register(`${QUEUES}        properties: {berth.io/topology: "block,rack"}`);
    await server.send('Node', [machine('a', 'b1', 'r1'), machine('b', 'b1', 'r1'),
      machine('c', 'b2', 'r1'), machine('d', 'b2')]);
    await server.send('Application', [application('site', 'root.web')]);
    await server.send('Allocation', [`allocations {applicationID: "site" allocationKey: "k"
      nodeID: "a" resourcePerAlloc ${gpus(600)}
      allocationTags {key: "berth.io/devices" value: "gpu=1"}}`]);
    await open('nodes?id=a');
    await says('.panel', 'gpu 00 / 1,000gpu 1600 / 1,000');
    assert.deepEqual(await browser.run(() => [...document.querySelector('.rows .devices')
      .querySelectorAll('span')].map(({style}) => style.height)), ['0%', '60%']);

    await browser.click('[data-value=rack]');
    await shows(NAMES, ['b1/r1', 'b2/r1', '(none)']);
    await says('.rows', 'b1/r1Ready600 / 4,00013 of 4 free2');
    await open('nodes?group=block&id=b2');
    await shows(NAMES, ['b1', 'b2']);
    await shows('.panel .pairs a', ['c', 'd']);
  });

  it('charts usage and lists events as they happen', async () => {
    await startCluster();
    await open('events?kind=Application&q=site');
    await says('.rows', 'submitted');
    await server.send('Allocation', [release('site')]);
    await says('.rows', 'releasedsite-1');
    await browser.click('nav a[href="#/usage"]');
    await says('.chart', 'latest 3, peak 19');
    await says('.chart', 'allocations');
  });

  it('keeps apart the partitions of two resource managers', async () => {
    await startCluster();
    await server.register(QUEUES, 'other');
    await server.send('Node', [node('elsewhere', 1)], 'other');
    await open('nodes');
    await browser.click('option[value="[rm]default"]');
    await shows(NAMES, ['large', 'small']);
    await browser.click('option[value="[other]default"]');
    await shows(NAMES, ['elsewhere']);
  });

  it('reaches any of 10,000 applications and 5,000 nodes with a screenful of rows', async () => {
    await serve();
    await fill(server, {nodes: 5000, applications: 10000, tasksEach: 1});
    const lastRows = [['applications?sort=Application', 'job-9999'], ['nodes', 'node-4999']];
    for (const [view, last] of lastRows) {
      await open(view);
      await browser.click(row(1));
      await browser.press(KEY.end);
      await shows('.rows .cursor b', [last]);
      assert.ok((await browser.texts('.row')).length < 50);
    }
  });

  it('shows pools, jobs and usage history, which need no resource manager', async () => {
    await serve('--settings', SETTINGS);
    const token = (name) => ({project: 'ads', domain: 'prod', execution: 'run', token: name});
    for (const name of '123') await server.call('POST', 'pools/matlab/allocate', token(name));
    await server.call('PUT', 'quotas/ml/compute', {hard: {cpu: '10'}});
    for (const id of ['train', 'tune']) {
      await server.call('PUT', `jobs/${id}`,
        {namespace: 'ml', groups: [{count: 6, requests: {cpu: '1'}}]});
    }
    await server.call('POST', 'usage/reports', {clusterId: 'east', pool: 'gpu',
      reportTime: new Date(), queues: [{name: 'root.ads', resources: {cpu: '100'}}]});

    await open('quota');
    await shows(NAMES, ['hive', 'matlab']);
    await says(row(2), '2 / 2+1 waiting');
    await browser.click(row(2));
    await says('.panel', 'ex:ads:prod:run-2until released');
    await browser.click('[data-value=jobs]');
    await says(row(2), /^tunemlQueued.*needs 6 cpu; quota compute has 4 left$/);
    await browser.click(row(2));
    await says('.panel', '6 cpu, with 4 of 10 left');
    await browser.click('[data-value=history]');
    await says(row(1), 'root.adsgpu3.406');
    await browser.click(row(1));
    await says('.panel', 'east3.406');
  });

  it('asks for the token when reads are private', async () => {
    await startCluster('--private-reads');
    await open('applications');
    await says('dialog[open]', 'needs a token');
    await browser.press(`wrong${KEY.enter}`);
    await says('dialog[open]', 'refused that token');
    await browser.press(server.token('client') + KEY.enter);
    await says('dialog[open]', 'only for the calls of workloads');
    await browser.press(server.token() + KEY.enter);
    await shows(NAMES, ['etl', 'report', 'site']);
    await shows('dialog[open]', []);
  });

  it('says when there is no cluster, and when the server is gone', async () => {
    await serve();
    await open('queues');
    await says('main', 'No resource manager has registered');
    await server.stop();
    await says('#trouble', 'the server does not answer');
    await shows('#pause', ['Stale']);
  });

  it('stops saying Live soon after the server hangs', async () => {
    await startCluster();
    await open('queues');
    await says(NAMES, 'root');
    server.signal('SIGSTOP');
    // A request that had timed out would say that the server does not answer.
    await says('#trouble', 'the server is slow to answer');
    await shows('#pause', ['Stale']);
    server.signal('SIGCONT');
    await shows('#pause', ['Live']);
  });

  it('says which queues are starved or over their guarantee, and their limits', async () => {
    await serve();
    await server.register(`partitions: [{name: default, queues: [{name: root, submitacl: "*",
      queues: [{name: owed, resources: {guaranteed: {vcore: 4}}},
        {name: rich, resources: {guaranteed: {vcore: 2}},
          limits: [{users: [alice], maxresources: {vcore: 8}, maxapplications: 3}]}]}]}]`);
    await server.send('Node', [node('only', 8)]);
    await server.send('Application',
      [application('hog', 'root.rich'), application('late', 'root.owed')]);
    await server.send('Allocation', [task('hog', 'runs', 6, 'only'), task('late', 'waits', 4)]);
    await server.call('POST', 'queues/root.rich/pause?reason=audit');
    await open('queues?id=root.rich');
    await shows('.rows .name', ['root', 'owedStarved', 'richPausedOver guarantee']);
    await says('.panel', /paused by admin.token: audit.*alice8 vcore, 3 applications/s);

    await open('nodes?id=only');
    await says(row(1), /^onlyReserved.*late$/);
    await says('.panel', 'Reserved forlate1 ask');
    await server.call('POST', 'nodes/only/cordon');
    await says(row(1), 'Cordoned');
  });

  it('sorts nodes without GPUs last, whichever way', async () => {
    await startCluster();
    await server.send('Node', [`nodes {nodeID: "with" action: CREATE
      schedulableResource {resources {key: "gpu" value {value: 1}}}}`]);
    for (const order of ['gpu', '-gpu']) {
      await open(`nodes?sort=${order}`);
      await shows(`${row(1)} b`, ['with']);
    }
  });

  it('scrolls to a linked row, and keeps names and tabs in sight on a phone', async () => {
    const inSight = (selector) => eventually(async () => assert.ok(await browser.run((wanted) => {
      const boxes = Array.from(document.querySelectorAll(wanted),
        (one) => one.getBoundingClientRect());
      return boxes.length > 0 && boxes.every(({left, right, top, bottom}) =>
        left >= 0 && right <= innerWidth && top >= 0 && bottom <= innerHeight);
    }, selector), selector));
    await serve();
    await fill(server, {nodes: 300, applications: 300, tasksEach: 1});
    await open('nodes?id=node-250');
    await shows('[aria-selected=true] b', ['node-250']);
    await inSight('[aria-selected=true] b');

    await browser.devTools('Emulation.setDeviceMetricsOverride',
      {width: 375, height: 700, deviceScaleFactor: 1, mobile: true});
    await open('queues');
    await says(NAMES, 'root');
    await inSight('nav a');
    assert.ok(await browser.run(() => {
      const table = document.querySelector('.table');
      table.scrollLeft = 300;
      return table.scrollLeft > 200;
    }));
    await inSight(`${row(1)} b`);
    await browser.devTools('Emulation.clearDeviceMetricsOverride', {});
  });

  it('serves a proxy that keeps its own Host, once that name is allowed', async () => {
    await serve('--allow-host', 'UI.example');
    const statusFor = (host) => new Promise((resolve) => get(`${server.url}ws/v1/partitions`,
      {headers: {host}}, (response) => resolve(response.resume().statusCode)));
    assert.equal(await statusFor('ui.example:9889'), 200);
    assert.equal(await statusFor('other.example:9889'), 403);
  });

  it('is left running by berth demo --keep, with work that waits and arrives', async () => {
    const output = execFileSync(BERTH, ['demo', '--keep'], {encoding: 'utf8'});
    const [, url, pid, directory] = /Console: +(\S+).*kill (\d+); rm -r '(.*)'/s.exec(output);
    adopt({url, stop() {
      process.kill(Number(pid), 'SIGKILL');
      rmSync(directory, {recursive: true, force: true, maxRetries: 5});
    }});
    await open('applications');
    await says('[data-value=waiting] .total', /^[1-9]/);
    await says('[data-value=running] .total', /^[1-9]/);
    const [newest] = await browser.texts(NAMES);
    await eventually(async () => assert.notEqual((await browser.texts(NAMES))[0], newest));
  });
});
