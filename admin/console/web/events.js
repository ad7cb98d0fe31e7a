// The events that the server still has, newest first.

import {parameter} from './address.js';
import {h} from './dom.js';
import {eventSearch} from './event_search.js';
import {KINDS} from './event_words.js';
import {clock, momentOf} from './format.js';
import {detailPanel} from './panel.js';
import {Table} from './table.js';
import {choices, facts, linkTo, searchBox} from './widgets.js';

/** @typedef {import('./event_search.js').Event} Row */

const VIEW_OF_KIND =
  new Map([['Application', 'applications'], ['Node', 'nodes'], ['Queue', 'queues']]);

/** @type {import('./table.js').Column<Row>[]} */
const COLUMNS = [
  {title: 'Time', width: '90px', cell: (row) => clock(row.time)},
  {title: 'Kind', width: '116px', cell: (row) => h('span', 'muted', row.kind)},
  {title: 'Object', width: 'minmax(120px, 1fr)', cell: (row) => h('b', '', row.object)},
  {title: 'Event', width: 'minmax(120px, 1fr)', cell: (row) => row.what},
  {title: 'Of', width: 'minmax(120px, 1fr)', cell: (row) => row.reference},
  {title: 'Detail', width: 'minmax(160px, 2fr)', cell: (row) => row.detail},
];

/** @param {Row} row */
function describeEvent({time, partition, kind, object, what, reference, detail}) {
  const view = VIEW_OF_KIND.get(kind);
  const run = {partition, at: momentOf(time)};
  return [facts([['Time', new Date(time / 1e6).toISOString()], ['Partition', partition],
    [kind, view ? linkTo(view, object, kind === 'Application' ? run : {partition}) : object],
    ['Event', what],
    ['Of', kind === 'Ask' && reference ? linkTo('applications', reference, run) : reference],
    ['Detail', detail]])];
}

function currentQuery() {
  const type = KINDS.indexOf(parameter('kind'));
  return {q: parameter('q'), type: type > 0 ? String(type) : ''};
}

/** @returns {import('./types.js').View} */
export function eventsView() {
  /** @type {Row[] | undefined} */
  let rows;
  const find = eventSearch();
  const search = searchBox('Search events');
  const kinds = choices('kind', 'Kind');
  /** @type {Table<Row>} */
  const table = new Table({label: 'Events', rowHeight: 30, key: (row) => String(row.id)});
  const panel = detailPanel('Event', async (id) => {
    const row = rows?.find((other) => String(other.id) === id);
    return row ? describeEvent(row) : ['This event is not among those listed.'];
  });

  function draw() {
    search.matcher();
    kinds.show([{value: '', text: 'All'},
      ...KINDS.slice(1).map((value) => ({value, text: value}))]);
    const {q, type} = currentQuery();
    table.show(COLUMNS, rows || [],
      !rows ? 'Loading…' : q || type ? 'No event matches.' : 'No events yet.');
    panel.draw();
  }

  const query = () => JSON.stringify(currentQuery());
  return {
    root: h('div', 'split',
      h('div', 'stack', h('div', 'tools', search.root, kinds.root), table.root), panel.root),
    draw,
    query,
    async load() {
      const asked = query();
      const found = await find(currentQuery());
      if (asked !== query()) return;
      rows = found;
      draw();
      await panel.load();
    },
  };
}
