// Token pools, job admission and usage history. They belong to the server, not to a partition.

import {parameter} from './address.js';
import {get} from './api.js';
import {h} from './dom.js';
import {age, capitalized, count, quantity} from './format.js';
import {closePanel, detailPanel} from './panel.js';
import {Table} from './table.js';
import {badge, choices, facts, meter, searchBox, shortList} from './widgets.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * @typedef {object} Pool
 * @property {string} name
 * @property {string} redisKey
 * @property {number} quota
 * @property {number} held
 * @property {number} waiting
 * @property {number} [projectCap]
 * @property {number} [domainCap]
 * @property {{token: string, expires?: number}[]} [tokens]
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} state
 * @property {string} namespace
 * @property {string} tenant
 * @property {number} priority
 * @property {string} [queue]
 * @property {string} [applicationId]
 * @property {Record<string, string>} request
 * @property {number} arrived
 * @property {number} [chargedUntil]
 * @property {string} [reason]
 * @property {Record<string, string>[]} [lacking]
 */

/**
 * @typedef {object} QueueHistory
 * @property {string} pool
 * @property {string} queue
 * @property {number} history
 * @property {number} factor
 * @property {number} effectivePriority
 * @property {Record<string, number>} current In cores and bytes.
 * @property {Record<string, number>} leased
 */

/**
 * @template Row
 * @typedef {object} Kind
 * @property {string} name
 * @property {string} title
 * @property {string} path
 * @property {string} ifEmpty
 * @property {(row: Row) => string} key
 * @property {(row: Row) => string} text What a search looks through.
 * @property {import('./table.js').Column<Row>[]} columns
 * @property {(row: Row) => Promise<Child[]>} describe
 */

/** @param {number} [number] */
const capText = (number) => number === undefined ? '' : count(number);

/**
 * Mirrors a time to come around now, so that its age is the time left until it.
 * @param {number} nanoseconds A Unix time.
 */
const timeLeft = (nanoseconds) => age(2e6 * Date.now() - nanoseconds);

/** @param {Record<string, string | number>} amounts */
const amountsText = (amounts) => Object.entries(amounts).map(([type, amount]) =>
  `${typeof amount === 'string' ? amount : quantity(type, amount)} ${type}`).join(', ');

/** @param {Job} job */
const stateOf = ({state}) => capitalized(state);

/** @type {Kind<Pool>} */
const POOLS = {
  name: '',
  title: 'Token pools',
  path: 'berth/v1/pools',
  ifEmpty: 'There is no token pool. Pools are named in the file of berth serve --settings.',
  key: (pool) => pool.name,
  text: (pool) => pool.name,
  columns: [
    {title: 'Pool', width: 'minmax(120px, 1fr)', cell: (pool) => h('b', '', pool.name),
      order: (pool) => pool.name},
    {title: 'Held', width: 'minmax(180px, 2fr)', order: (pool) => pool.held / pool.quota,
      cell: (pool) => meter('', {used: pool.held, limit: pool.quota, pending: pool.waiting})},
    {title: 'Project cap', width: '110px', cell: (pool) => capText(pool.projectCap)},
    {title: 'Domain cap', width: '110px', cell: (pool) => capText(pool.domainCap)},
  ],
  async describe({name}) {
    /** @type {Pool} */
    const {redisKey, tokens = []} = await get(`berth/v1/pools/${encodeURIComponent(name)}`);
    return [facts([['Key', h('code', '', redisKey)]]),
      shortList('Tokens', tokens, ({token, expires}) =>
        [token, expires ? `${timeLeft(expires)} left` : 'until released'])];
  },
};

/** @type {Kind<Job>} */
const JOBS = {
  name: 'jobs',
  title: 'Jobs',
  path: 'berth/v1/jobs',
  ifEmpty: 'No controller has asked to admit a job.',
  key: (job) => job.id,
  text: (job) => `${job.id} ${job.tenant} ${job.state}`,
  columns: [
    {title: 'Job', width: 'minmax(120px, 1fr)', cell: (job) => h('b', '', job.id),
      order: (job) => job.id},
    {title: 'Tenant', width: 'minmax(80px, 1fr)', cell: (job) => job.tenant,
      order: (job) => job.tenant},
    {title: 'State', width: '120px', cell: (job) => badge(stateOf(job)), order: (job) => job.state},
    {title: 'Priority', width: '80px', cell: (job) => count(job.priority),
      order: (job) => job.priority},
    {title: 'Age', width: '70px', cell: (job) => age(job.arrived), order: (job) => job.arrived},
    {title: 'Request', width: 'minmax(120px, 1.5fr)', cell: (job) => amountsText(job.request)},
    {title: 'Waits because', width: 'minmax(160px, 2.5fr)', cell: (job) => job.reason},
  ],
  describe: async (job) => [
    facts([
      ['State', badge(stateOf(job))],
      ['Namespace', job.namespace],
      ['Queue', job.queue],
      ['Application', job.applicationId],
      ['Request', amountsText(job.request)],
      ['Charged for', job.chargedUntil !== undefined && `${timeLeft(job.chargedUntil)} more`],
      ['Waits because', job.reason],
    ]),
    shortList('Lacking', job.lacking || [], (lack) => [`${lack.limit} ${lack.name}`,
      `${lack.requested} ${lack.resource}, with ${lack.available} of ${lack.max} left`]),
  ],
};

/** @type {Kind<QueueHistory>} */
const HISTORY = {
  name: 'history',
  title: 'Usage history',
  path: 'berth/v1/usage/queues',
  ifEmpty: 'No active cluster has reported any usage.',
  key: (row) => `${row.pool} / ${row.queue}`,
  text: (row) => `${row.pool} ${row.queue}`,
  columns: [
    {title: 'Queue', width: 'minmax(120px, 1.5fr)', cell: (row) => h('b', '', row.queue),
      order: (row) => row.queue},
    {title: 'Cluster pool', width: 'minmax(100px, 1fr)', cell: (row) => row.pool,
      order: (row) => row.pool},
    {title: 'History', width: '100px', cell: (row) => count(row.history),
      order: (row) => row.history},
    {title: 'Factor', width: '80px', cell: (row) => count(row.factor)},
    {title: 'Priority', width: '100px', cell: (row) => count(row.effectivePriority),
      order: (row) => row.effectivePriority},
    {title: 'In use', width: 'minmax(140px, 2fr)', cell: (row) => amountsText(row.current)},
  ],
  async describe(row) {
    /** @type {{clusterId: string, pool: string, active: boolean, priorities: Object}[]} */
    const clusters = await get('berth/v1/usage/clusters');
    return [facts([['In use', amountsText(row.current)], ['Leased', amountsText(row.leased)]]),
      shortList('History by cluster', clusters.filter(({pool}) => pool === row.pool), (cluster) => [
        cluster.clusterId,
        cluster.active ? count(new Map(Object.entries(cluster.priorities)).get(row.queue)) :
          'inactive'])];
  },
};

/** @type {Kind<any>[]} */
const KINDS = [POOLS, JOBS, HISTORY];

/** @returns {import('./types.js').View} */
export function quotaView() {
  const chosen = () => KINDS.find(({name}) => name === parameter('kind')) || POOLS;
  /** @type {Map<Kind<any>, any[]>} */
  const loaded = new Map();
  let kind = chosen();
  let trouble = '';
  const search = searchBox('Search');
  const kinds = choices('kind', 'Kind');
  kinds.root.addEventListener('click', closePanel);
  /** @type {Table<any>} */
  const table = new Table({label: 'Quota', rowHeight: 44, key: (row) => kind.key(row)});
  const panel = detailPanel('Details', async (id) => {
    const row = (loaded.get(kind) || []).find((each) => kind.key(each) === id);
    return row ? kind.describe(row) : [h('p', 'muted', `It is not in ${kind.title}.`)];
  });

  function draw() {
    if (kind !== chosen()) table.rows = [];
    kind = chosen();
    const matches = search.matcher();
    const rows = loaded.get(kind);
    kinds.show(KINDS.map((each) =>
      ({value: each.name, text: each.title, total: (loaded.get(each) || []).length})), kind.name);
    table.show(kind.columns, (rows || []).filter((row) => matches(kind.text(row))),
      !rows ? trouble : rows.length > 0 ? 'Nothing matches.' : kind.ifEmpty);
    panel.draw();
  }

  return {
    root: h('div', 'split',
      h('div', 'stack', h('div', 'tools', search.root, kinds.root), table.root), panel.root),
    draw,
    // Jobs are there even while Redis is not.
    async load() {
      const results = await Promise.allSettled(
        KINDS.map(async (each) => loaded.set(each, await get(each.path))));
      const failure = results.find((result) => result.status === 'rejected');
      trouble = failure ? 'It could not be read.' : '';
      draw();
      await panel.load();
      if (failure && failure.status === 'rejected') throw failure.reason;
    },
  };
}
