// The latest events, newest first.

import {parameter} from './address.js';
import {get} from './api.js';
import {h} from './dom.js';
import {eventWords, KINDS} from './event_words.js';
import {clock} from './format.js';
import {detailPanel} from './panel.js';
import {Table} from './table.js';
import {choices, facts, linkTo, searchBox} from './widgets.js';

/** @typedef {ReturnType<typeof eventWords> & {id: number}} Row */

const MOST_EVENTS = 5000;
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
function describeEvent({time, kind, object, what, reference, detail}) {
  const view = VIEW_OF_KIND.get(kind);
  return [facts([['Time', new Date(time / 1e6).toISOString()],
    [kind, view ? linkTo(view, object) : object],
    ['Event', what], ['Of', reference], ['Detail', detail]])];
}

/**
 * It reads batches and not the stream: the server drops a stream's reader that falls behind,
 * whereas batches let a busy cluster's older events be skipped.
 * @returns {import('./types.js').View}
 */
export function eventsView() {
  /** @type {Row[]} */
  let rows = [];
  let instance = '';
  const search = searchBox('Search events');
  const kinds = choices('kind', 'Kind');
  /** @type {Table<Row>} */
  const table = new Table({label: 'Events', rowHeight: 30, key: (row) => String(row.id)});
  const panel = detailPanel('Event', async (id) => {
    const row = rows.find((other) => String(other.id) === id);
    return row ? describeEvent(row) : ['This event is no longer among the latest.'];
  });

  function draw() {
    const matches = search.matcher();
    const kind = parameter('kind');
    kinds.show([{value: '', text: 'All'},
      ...KINDS.slice(1).map((value) => ({value, text: value}))]);
    const found = rows.filter((row) => (!kind || row.kind === kind) &&
      matches(`${row.object} ${row.what} ${row.reference} ${row.detail}`));
    table.show(COLUMNS, found, rows.length > 0 ? 'No event matches.' : 'No events yet.');
    panel.draw();
  }

  async function load() {
    const {InstanceUUID, LowestID, HighestID} = await get('ws/v1/events/batch?count=1');
    if (InstanceUUID !== instance) rows = [];
    instance = InstanceUUID;
    const unread = () => rows.length > 0 ? rows[0].id + 1 : 0;
    const start = Math.max(unread(), LowestID, HighestID + 1 - MOST_EVENTS);
    if (start <= HighestID) {
      /** @type {{EventRecords: import('./types.js').EventRecord[] | null}} */
      const batch = await get(`ws/v1/events/batch?start=${start}&count=${MOST_EVENTS}`);
      const fresh = (batch.EventRecords || [])
        .map((record, offset) => ({id: start + offset, ...eventWords(record)}))
        .filter(({id}) => id >= unread());
      rows = [...fresh.reverse(), ...rows].slice(0, MOST_EVENTS);
    }
    draw();
    await panel.load();
  }

  return {
    root: h('div', 'split',
      h('div', 'stack', h('div', 'tools', search.root, kinds.root), table.root), panel.root),
    draw,
    load,
  };
}
