// What has run: usage by queue or user over days, and the applications of those days.

import {parameter} from './address.js';
import {get, qualifiedName} from './api.js';
import {applicationPanel} from './application_details.js';
import {dayChart} from './day_chart.js';
import {h, update} from './dom.js';
import {
  amountOf, capitalized, count, dayAndClock, duration, momentOf, quantity, typesOf,
} from './format.js';
import {Table} from './table.js';
import {badge, choices, searchBox} from './widgets.js';

/** @typedef {import('./types.js').Run} Run */
/** @typedef {import('./day_chart.js').Usage} Usage */

const PERIODS = ['7', '30', '90'];
const MOST_RUNS = 1000;

const chosenDays = () => PERIODS.includes(parameter('days')) ? parameter('days') : PERIODS[0];
const chosenGroup = () => parameter('group') === 'user' ? 'user' : 'queue';

/**
 * The local midnights that begin the last days, today's last.
 * @param {number} days
 */
function midnights(days) {
  const now = new Date();
  return Array.from({length: days}, (_, index) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days + index));
}

/** @param {Run} run */
const secondsOf = ({submitted, ended = Date.now() * 1e6}) =>
  Math.max(Math.round((ended - submitted) / 1e9), 0);

/** @param {string | undefined} type @returns {import('./table.js').Column<Run>[]} */
const columnsFor = (type) => [
  {title: 'Application', width: 'minmax(150px, 1.5fr)', order: (run) => run.applicationID,
    cell: (run) => h('b', {title: run.applicationID}, run.applicationID)},
  {title: 'State', width: '118px', order: (run) => run.state,
    cell: (run) => badge(capitalized(run.state))},
  {title: 'Queue', width: 'minmax(150px, 1.5fr)', order: (run) => run.queueName,
    cell: (run) => run.queueName},
  {title: 'User', width: 'minmax(64px, 0.6fr)', order: (run) => run.user, cell: (run) => run.user},
  {title: 'Submitted', width: '140px', order: (run) => run.submitted,
    cell: (run) => dayAndClock(run.submitted)},
  {title: 'Lasted', width: '84px', order: secondsOf, cell: (run) => duration(secondsOf(run))},
  {title: 'Preempted', width: '96px', order: (run) => run.preemptionCount || 0,
    cell: (run) => Boolean(run.preemptionCount) && count(run.preemptionCount)},
  ...(type === undefined ? [] : [{
    title: `${type}-hours`,
    width: 'minmax(110px, 0.8fr)',
    order: (/** @type {Run} */ run) => amountOf(run.resource_seconds, type),
    cell: (/** @type {Run} */ run) => quantity(type, amountOf(run.resource_seconds, type) / 3600),
  }]),
];

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function historyView(partition) {
  /** @type {{days: Date[], usage: Usage[], runs: Run[]} | undefined} */
  let loaded;
  const search = searchBox('Search name, queue, user');
  const periods = choices('days', 'Period');
  const groups = choices('group', 'Group by');
  const typeChoices = choices('type', 'Resource');
  const chart = h('div', 'card padded');
  const note = h('p', 'muted');
  /** @type {Table<Run>} */
  const table = new Table({label: 'History', rowHeight: 34, key: (run) => run.applicationID,
    at: (run) => momentOf(run.submitted)});
  const panel = applicationPanel(partition);

  function draw() {
    search.matcher();
    periods.show(PERIODS.map((value) => ({value, text: `${value} days`})), chosenDays());
    groups.show(['queue', 'user'].map((value) => ({value, text: `By ${value}`})), chosenGroup());
    if (!loaded) return;
    const {days, usage, runs} = loaded;
    const types = typesOf(...usage.map((each) => each.resource_seconds));
    const type = types.includes(parameter('type')) ? parameter('type') : types[0];
    typeChoices.show(types.map((value) => ({value, text: value})), type);
    update(chart,
      type ? dayChart(days, usage, type) : [h('p', 'muted', 'Nothing has run in these days.')]);
    table.show(columnsFor(type), runs, 'No application of these days matches.');
    update(note, [runs.length === MOST_RUNS &&
      `These are the latest ${count(MOST_RUNS)}. A search looks through all.`]);
    panel.draw();
  }

  const query = () => [chosenDays(), chosenGroup(), parameter('q')].join(' ');
  return {
    root: h('div', 'split',
      h('div', 'stack',
        h('div', 'tools', search.root, periods.root, groups.root, typeChoices.root),
        chart, table.root, note),
      panel.root),
    draw,
    query,
    async load() {
      const asked = query();
      const days = midnights(Number(chosenDays()));
      const [since, ...splits] = days.map((midnight) => midnight.toISOString());
      /** @param {string} route @param {Record<string, string>} values */
      const read = (route, values) => get(`berth/v1/${route}?` +
        new URLSearchParams({partition: qualifiedName(partition), since, ...values}));
      const [usage, runs] = await Promise.all([
        read('history/report', {by: chosenGroup(), splitAt: splits.join()}),
        read('history', {q: parameter('q'), limit: String(MOST_RUNS)})]);
      if (asked !== query()) return;
      loaded = {days, usage, runs};
      draw();
      await panel.load();
    },
  };
}
