// A real `berth serve`, and a shim for it. Requests are in protobuf's text format.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, readFileSync, rmSync} from 'node:fs';
import {connect} from 'node:http2';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';

import {start} from './process.mjs';

export const BERTH = process.env.BERTH || 'build/release/bin/berth';
const SCHEMAS = fileURLToPath(new URL('../../si-proto', import.meta.url));

const quote = JSON.stringify;
const size = (cores, gib) => `{resources {key: "vcore" value {value: ${cores * 1000}}}
  resources {key: "memory" value {value: ${gib * 2 ** 30}}}}`;

export const node = (id, cores) =>
  `nodes {nodeID: ${quote(id)} action: CREATE schedulableResource ${size(cores, 4 * cores)}}`;

export const application = (id, queue, user = 'alice') =>
  `new {applicationID: ${quote(id)} queueName: ${quote(queue)} ugi {user: ${quote(user)}}}`;

/** An ask, or with `nodeId` a replay. */
export const task = (id, key, cores, nodeId = '') => `allocations {applicationID: ${quote(id)}
  allocationKey: ${quote(key)} nodeID: ${quote(nodeId)} resourcePerAlloc ${size(cores, cores)}}`;

export const release = (id) => `releases {allocationsToRelease {applicationID: ${quote(id)}}}`;

/** Sends one message on a stream of its own, and returns when the server has applied it. */
async function call(address, method, type, text) {
  const message = execFileSync('protoc', [`--encode=si.v1.${type}`, 'si.proto'],
    {cwd: SCHEMAS, input: text, maxBuffer: Infinity});
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  const session = connect(`http://${address}`);
  const stream = session.request({
    ':method': 'POST',
    ':path': `/si.v1.Scheduler/${method}`,
    'content-type': 'application/grpc',
    te: 'trailers',
  });
  const headers = {};
  for (const event of ['response', 'trailers']) {
    stream.on(event, (more) => Object.assign(headers, more));
  }
  stream.resume().end(Buffer.concat([prefix, message]));
  await once(stream, 'close');
  session.close();
  assert.equal(headers['grpc-status'], '0', headers['grpc-message']);
}

export async function startServer(...flags) {
  const directory = mkdtempSync(join(tmpdir(), 'berth-console-'));
  const {match: [, grpc, http], signal, stop} = await start(BERTH,
    ['serve', '--grpc', '127.0.0.1:0', '--http', '127.0.0.1:0', '--data-dir', directory, ...flags],
    /listening: grpc (\S+), http (\S+)\n/);
  return {
    url: `http://${http}/`,
    signal,
    token: (whose = 'admin') => readFileSync(join(directory, `${whose}.token`), 'utf8').trim(),
    /** Calls a route under /berth/v1, which must succeed. */
    async call(method, path, body) {
      const response = await fetch(`${this.url}berth/v1/${path}`,
        {method, headers: {Authorization: `Bearer ${this.token()}`}, body: JSON.stringify(body)});
      assert.equal(response.status, 200, await response.text());
    },
    register: (queues, rm = 'rm') => call(grpc, 'RegisterResourceManager',
      'RegisterResourceManagerRequest', `rmID: ${quote(rm)} config: ${quote(queues)}`),
    /** `kind` is Node, Application or Allocation. */
    send: (kind, entries, rm = 'rm') =>
      call(grpc, `Update${kind}`, `${kind}Request`, `rmID: ${quote(rm)} ${entries.join('\n')}`),
    async stop() {
      await stop();
      rmSync(directory, {recursive: true, force: true});
    },
  };
}

/** Fills a server of queues root.team-0 and up with running work, and one ask in every tenth. */
export async function fill(server, {nodes, applications, tasksEach}) {
  const teams = 20;
  const times = (count, make) => Array.from({length: count}, (_, index) => make(index));
  await server.register(`partitions: [{name: default, queues: [{name: root, submitacl: "*",
    queues: [${times(teams, (team) => `{name: team-${team}}`)}]}]}]`);
  await server.send('Node', times(nodes, (index) => node(`node-${index}`, 64)));
  await server.send('Application',
    times(applications, (index) => application(`job-${index}`, `root.team-${index % teams}`)));
  for (let round = 0; round < tasksEach; ++round) {
    await server.send('Allocation', times(applications, (index) => task(`job-${index}`,
      `task-${index}-${round}`, 1 + index % 3, `node-${(index + round) % nodes}`)));
  }
  await server.send('Allocation',
    times(applications / 10, (index) => task(`job-${index * 10}`, `large-${index}`, 100)));
}
