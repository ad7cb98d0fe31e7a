// The queue tree, with usage against guarantee and maximum.

import {addressOf} from './address.js';
import {get, partitionPath} from './api.js';
import {h, targetOf} from './dom.js';
import {
  amountOf, compareNames, count, counted, hasType, quantity, resourceText, typesOf,
} from './format.js';
import {detailPanel} from './panel.js';
import {Table} from './table.js';
import {badge, facts, meter, shortList} from './widgets.js';

/** @typedef {import('./types.js').Queue} Queue */
/** @typedef {{queue: Queue, ancestors: Queue[]}} Row */

// The panel has all types.
const MOST_TYPE_COLUMNS = 4;

/** @param {Queue} queue @param {Queue[]} ancestors @returns {Row[]} */
function flatten(queue, ancestors) {
  const children = (queue.children || []).sort((a, b) => compareNames(a.queuename, b.queuename));
  const path = [...ancestors, queue];
  return [{queue, ancestors}, ...children.flatMap((child) => flatten(child, path))];
}

/**
 * The limit is the least maximum on the way up to root.
 * @param {Row} row @param {string} type
 */
function usageOf({queue, ancestors}, type) {
  const maxima = [...ancestors, queue].filter(({maxResource}) => hasType(maxResource, type))
    .map(({maxResource}) => amountOf(maxResource, type));
  return {
    used: amountOf(queue.allocatedResource, type),
    pending: amountOf(queue.pendingResource, type),
    guaranteed: amountOf(queue.guaranteedResource, type),
    limit: maxima.length > 0 ? Math.min(...maxima) : 0,
  };
}

/** @param {Row} row */
const runningApplications = ({queue}) =>
  count(queue.runningApps) + (queue.maxRunningApps ? ` / ${count(queue.maxRunningApps)}` : '');

/**
 * Starved: it has work waiting for a type of which it has less than its guarantee.
 * @param {Queue} queue
 */
function standingOf({guaranteedResource: guaranteed, allocatedResource, pendingResource}) {
  /** @param {string} type */
  const excess = (type) => amountOf(allocatedResource, type) - amountOf(guaranteed, type);
  const types = typesOf(guaranteed);
  if (types.some((type) => excess(type) > 0)) return 'Over guarantee';
  return types.some((type) => excess(type) < 0 && amountOf(pendingResource, type) > 0) && 'Starved';
}

/** @param {Queue} queue */
const badgesOf = (queue) =>
  [queue.status !== 'Active' && queue.status, queue.pause && 'Paused', standingOf(queue)]
    .map((state) => state && badge(state));

/** @param {string} title @param {import('./types.js').Limit[]} [limits] */
const limitList = (title, limits = []) =>
  shortList(title, limits, ({name, maxResources, maxApplications}) => [name === '*' ? 'any' : name,
    [resourceText(maxResources), maxApplications && counted(maxApplications, 'application')]
      .filter(Boolean).join(', ')]);

/** @param {Row} row */
function describeQueue(row) {
  const {queue} = row;
  const types = typesOf(queue.allocatedResource, queue.pendingResource, queue.guaranteedResource,
    queue.maxResource);
  return [
    h('p', '', h('a', {href: addressOf('applications', {queue: queue.queuename})},
      'Show its applications')),
    ...types.map((type) => {
      const usage = usageOf(row, type);
      return h('section', '', h('h3', '', type), meter(type, usage), facts([
        ['Guaranteed', usage.guaranteed > 0 && quantity(type, usage.guaranteed)],
        ['Own maximum',
          hasType(queue.maxResource, type) && quantity(type, amountOf(queue.maxResource, type))],
      ]));
    }),
    h('section', '', h('h3', '', 'Policy'), facts([
      ['State', queue.status],
      ['Standing', standingOf(queue)],
      ['Control', queue.pause],
      ['Made by', queue.isManaged ? 'the configuration' : 'a placement rule'],
      ['Running apps', runningApplications(row)],
      ['Order', queue.sortingPolicy],
      ['Preemption', queue.preemptionEnabled ? `after ${queue.preemptionDelay || '0s'}` : 'off'],
    ])),
    limitList('Limits of users', queue.userLimits),
    limitList('Limits of groups', queue.groupLimits),
    shortList('Properties', Object.entries(queue.properties || {}), (pair) => pair),
  ];
}

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function queuesView(partition) {
  /** @type {Row[]} */
  let rows = [];
  /** @type {Set<string>} */
  const folded = new Set();
  /** @type {Table<Row>} */
  const table = new Table({
    label: 'Queues',
    role: 'treegrid',
    rowHeight: 46,
    key: ({queue}) => queue.queuename,
    attributes: ({queue, ancestors}) => ({
      'aria-level': ancestors.length + 1,
      ...(queue.children && {'aria-expanded': !folded.has(queue.queuename)}),
    }),
  });
  const panel = detailPanel('Queue', async (id) => {
    const row = rows.find(({queue}) => queue.queuename === id);
    return row ? describeQueue(row) : ['There is no such queue.'];
  });

  /** @param {Row} row */
  const nameCell = ({queue, ancestors}) =>
    h('span', {class: 'branch', style: `padding-left: ${Math.min(ancestors.length, 8) * 18}px`},
      h('span', queue.children ? {class: 'twisty', 'data-queue': queue.queuename} : 'leaf'),
      h('span', 'name', h('b', '', queue.queuename.split('.').pop()), ...badgesOf(queue)));

  function draw() {
    if (rows.length === 0) return;
    const root = rows[0].queue;
    const types = typesOf(root.maxResource, root.pendingResource).slice(0, MOST_TYPE_COLUMNS);
    table.show([
      {title: 'Queue', width: 'minmax(170px, 1.6fr)', cell: nameCell},
      ...types.map((type) => ({
        title: type,
        width: 'minmax(180px, 1.3fr)',
        cell: (/** @type {Row} */ row) => meter(type, usageOf(row, type)),
      })),
      {title: 'Running apps', width: '124px', cell: runningApplications},
    ], rows.filter(({ancestors}) => !ancestors.some(({queuename}) => folded.has(queuename))), '');
    panel.draw();
  }

  table.root.addEventListener('click', (event) => {
    const twisty = targetOf(event, '.twisty');
    if (!twisty) return;
    const name = twisty.dataset.queue || '';
    if (!folded.delete(name)) folded.add(name);
    draw();
  });
  table.root.addEventListener('keydown', (event) => {
    const row = table.rows[table.cursor];
    if (!row || event.altKey || !['ArrowLeft', 'ArrowRight'].includes(event.key)) return;
    event.preventDefault();
    const {queue, ancestors} = row;
    if (event.key === 'ArrowRight') folded.delete(queue.queuename);
    else if (queue.children && !folded.has(queue.queuename)) folded.add(queue.queuename);
    else table.moveTo(table.rows.findIndex((other) => other.queue === ancestors.slice(-1)[0]));
    draw();
  });

  const legend = h('p', 'legend', h('i', 'used'), 'in use', h('i', 'pending'), 'waiting',
    h('i', 'guarantee'), 'guarantee', h('i', 'track'), 'the most that the queue may have');
  return {
    root: h('div', 'split', h('div', 'stack', table.root, legend), panel.root),
    draw,
    async load() {
      rows = flatten(await get(`${partitionPath(partition)}/queues`), []);
      draw();
      await panel.load();
    },
  };
}
