// The list of applications, with its filters.

import {parameter} from './address.js';
import {get, partitionPath} from './api.js';
import {applicationPanel, stateOf} from './application_details.js';
import {h} from './dom.js';
import {age, count, momentOf, startsIn} from './format.js';
import {Table} from './table.js';
import {badge, choices, searchBox} from './widgets.js';

/** @typedef {import('./types.js').Application} Application */

/** @type {{value: string, text: string, list: string, has: (app: Application) => boolean}[]} */
const FILTERS = [
  {value: '', text: 'Live', list: 'active', has: () => true},
  {value: 'waiting', text: 'Waiting', list: 'active', has: (app) => Boolean(app.pendingCount)},
  {value: 'running', text: 'Running', list: 'active', has: (app) => stateOf(app) === 'Running'},
  {value: 'ended', text: 'Ended', list: 'completed', has: () => true},
  {value: 'rejected', text: 'Rejected', list: 'rejected', has: () => true},
];

/** @param {Application} app */
const reasonOf = (app) => app.rejectedMessage || app.waitReason || '';

/** @param {number} [number] */
const negated = (number) => number && -number;

/** @type {import('./table.js').Column<Application>[]} */
const COLUMNS = [
  {title: 'Application', width: 'minmax(150px, 1.5fr)', order: (app) => app.applicationID,
    cell: (app) => h('b', {title: app.applicationID}, app.applicationID)},
  {title: 'State', width: '118px', order: stateOf, cell: (app) => badge(stateOf(app))},
  {title: 'Queue', width: 'minmax(150px, 1.5fr)', order: (app) => app.queueName,
    cell: (app) => app.queueName},
  {title: 'User', width: 'minmax(64px, 0.6fr)', order: (app) => app.user || '',
    cell: (app) => app.user},
  {title: 'Placed', width: '78px',
    order: (app) => app.allocationCount || 0,
    cell: ({allocationCount = 0, pendingCount = 0}) => allocationCount + pendingCount > 0 &&
      `${count(allocationCount)} / ${count(allocationCount + pendingCount)}`},
  {title: 'Age', width: '72px', order: (app) => -app.submissionTime,
    cell: (app) => age(app.submissionTime)},
  {title: 'Ahead', width: '68px', order: (app) => negated(app.ahead),
    cell: (app) => app.ahead !== undefined && count(app.ahead)},
  {title: 'Starts in', width: '84px',
    order: (app) => negated(app.expectedStartSeconds), cell: startsIn},
  {title: 'Reason', width: 'minmax(90px, 4fr)', order: reasonOf,
    cell: (app) => h('span', {class: 'warn', title: reasonOf(app)}, reasonOf(app))},
];

const currentFilter = () => FILTERS.find(({value}) => value === parameter('state')) || FILTERS[0];

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function applicationsView(partition) {
  /** @type {Map<string, Application[]>} */
  const lists = new Map();
  const search = searchBox('Search name, queue, user, reason');
  const states = choices('state', 'State');
  const queues = choices('queue', 'Queue');
  /** @type {Table<Application>} */
  const table = new Table({label: 'Applications', rowHeight: 34, key: (app) => app.applicationID,
    at: (app) => momentOf(app.submissionTime)});
  const panel = applicationPanel(partition);

  async function loadList() {
    const {list} = currentFilter();
    /** @type {Application[]} */
    const apps = await get(`${partitionPath(partition)}/applications/${list}?brief&forecast`);
    lists.set(list, apps.sort((a, b) =>
      b.submissionTime - a.submissionTime || (a.applicationID < b.applicationID ? -1 : 1)));
    draw();
  }

  function draw() {
    const filter = currentFilter();
    const loaded = lists.get(filter.list);
    const matches = search.matcher();
    const queue = parameter('queue');
    const found = (loaded || []).filter((app) =>
      (!queue || `${app.queueName}.`.startsWith(`${queue}.`)) &&
      matches(`${app.applicationID} ${app.queueName} ${app.user || ''} ${reasonOf(app)}`));

    states.show(FILTERS.map(({value, text, list, has}) => ({
      value, text, total: loaded && list === filter.list ? found.filter(has).length : undefined,
    })));
    queues.show(queue ? [{value: '', text: `In ${queue} ✕`}] : [], '');
    table.show(COLUMNS, found.filter(filter.has),
      !loaded ? 'Loading…' : loaded.length > 0 ? 'No application matches.' : 'There are none.');
    panel.draw();
  }

  return {
    root: h('div', 'split',
      h('div', 'stack', h('div', 'tools', search.root, states.root, queues.root), table.root),
      panel.root),
    draw,
    query: () => currentFilter().list,
    load: () => loadList().then(panel.load),
  };
}
