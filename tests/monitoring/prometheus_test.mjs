// The dashboard and the alert rules, on a real Prometheus that scrapes a real server.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {after, before, describe, it} from 'node:test';
import {fileURLToPath} from 'node:url';

import {eventually, start} from '../console/process.mjs';
import {application, node, startServer, task} from '../console/server.mjs';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const ALERTS = beside('../../packaging/monitoring/alerts.yaml');
const DASHBOARD = JSON.parse(readFileSync(beside('../../packaging/monitoring/dashboard.json')));
const QUEUES = `partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [
  {name: owed, resources: {guaranteed: {vcore: 4}}},
  {name: busy, limits: [{users: [alice], maxresources: {vcore: 8}}]}]}]}]`;
const VARIABLES = {job: '.*', queue: '.*', resource: 'vcore', __rate_interval: '1m'};

let server;
let prometheus;
let directory;

async function ask(route, parameters) {
  const query = new URLSearchParams(parameters);
  const response = await fetch(`http://${prometheus.match[1]}/api/v1/${route}?${query}`);
  const answer = await response.json();
  assert.equal(answer.status, 'success', `${query}: ${answer.error}`);
  return answer.data;
}

const filledIn = (text) => text.replace(/\$(\w+)/g, (_, name) => VARIABLES[name]);

/** Waits until just these alerts are pending or firing. */
const alertsAre = (names) => eventually(async () => assert.deepEqual(
  (await ask('alerts')).alerts.map(({labels}) => labels.alertname).sort(), names));

describe('the monitoring files', () => {
  before(async () => {
    server = await startServer('--settings', beside('../console/settings.yaml'));
    await server.register(QUEUES);
    await server.send('Node', [node('only', 8)]);
    await server.send('Application',
      [application('hog', 'root.busy'), application('late', 'root.owed')]);
    await server.send('Allocation', [task('hog', 'runs', 6)]);
    directory = mkdtempSync(join(tmpdir(), 'berth-prometheus-'));
    writeFileSync(join(directory, 'config'), JSON.stringify({
      global: {scrape_interval: '200ms', evaluation_interval: '200ms'},
      rule_files: [ALERTS],
      scrape_configs: [{job_name: 'any', static_configs: [{targets: [new URL(server.url).host]}]}],
    }));
    prometheus = await start('prometheus', ['--web.listen-address=127.0.0.1:0',
      `--config.file=${directory}/config`, `--storage.tsdb.path=${directory}/data`],
    /msg="Listening on".* address=(\S+)\n/);
  });
  after(async () => {
    await Promise.all([server.stop(), prometheus.stop()]);
    rmSync(directory, {recursive: true, force: true});
  });

  it('pass promtool', () => {
    const promtool = (...words) => execFileSync('promtool', words, {encoding: 'utf8'});
    assert.match(promtool('check', 'rules', ALERTS), /SUCCESS/);
    assert.match(promtool('test', 'rules', beside('alerts_test.yaml')), /SUCCESS/);
  });

  it('raise no alert for a healthy cluster, and then one for each trouble', async () => {
    await eventually(async () =>
      assert.equal((await ask('query', {query: 'berth_controls'})).result.length, 6));
    await alertsAre([]);
    await server.send('Allocation', [task('late', 'waits', 4)]);
    await server.call('POST', 'queues/root.busy/pause');
    for (const token of '123') {
      await server.call('POST', 'pools/matlab/allocate',
        {project: 'p', domain: 'd', execution: 'e', token});
    }
    await server.call('PUT', 'quotas/ml/compute', {hard: {cpu: '1'}});
    await server.call('PUT', 'jobs/large',
      {namespace: 'ml', groups: [{count: 2, requests: {cpu: '1'}}]});
    await alertsAre(['BerthPoolExhausted', 'BerthQueueLeftPaused', 'BerthQueueStarved']);
  });

  it('name only metrics that the server has', async () => {
    const names = await ask('label/__name__/values');
    const used = readFileSync(ALERTS, 'utf8').match(/\b(berth|yunikorn)_\w+/g);
    assert.deepEqual(used.filter((name) => !names.includes(name)), []);
  });

  it('give every panel and menu of the dashboard something to show', async () => {
    for (const {expr} of DASHBOARD.panels.flatMap(({targets}) => targets)) {
      await eventually(async () =>
        assert.notEqual((await ask('query', {query: filledIn(expr)})).result.length, 0, expr));
    }
    for (const {query} of DASHBOARD.templating.list.filter(({type}) => type === 'query')) {
      const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(filledIn(query));
      assert.notEqual((await ask(`label/${label}/values`, {'match[]': series})).length, 0, query);
    }
    const share = await ask('query', {query: filledIn(DASHBOARD.panels[0].targets[0].expr)});
    assert.equal(share.result[0].value[1], '0.75');
  });

  it('say when the server is gone', async () => {
    await server.stop();
    await alertsAre(['BerthDown']);
  });
});
