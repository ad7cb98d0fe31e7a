// Usage over time.

import {get} from './api.js';
import {chart} from './chart.js';
import {h, update} from './dom.js';
import {amountOf, count, quantity, typesOf} from './format.js';
import {usageOver} from './samples.js';

/** @param {string} route @param {string} field */
async function readHistory(route, field) {
  /** @type {Record<string, string | number>[]} */
  const entries = await get(`ws/v1/history/${route}`);
  return entries.map((entry) =>
    ({time: Number(entry.timestamp), value: Number(entry[field] || 0)}));
}

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function usageView(partition) {
  const resources = h('div', 'charts');
  const totals = h('div', 'charts');
  function draw() {
    const {capacity} = partition.capacity;
    update(resources, typesOf(capacity).map((type) => chart(type, usageOver(partition, type),
      (value) => quantity(type, value), amountOf(capacity, type))));
  }
  return {
    root: h('div', {class: 'stack scrolls', tabindex: 0},
      h('h2', '', 'Resources in use ', h('span', 'muted', 'since this page was opened')), resources,
      h('h2', '', 'Running work ', h('span', 'muted', 'in all partitions, for up to 24 hours')),
      totals),
    draw,
    async load() {
      draw();
      const [apps, containers] = await Promise.all([
        readHistory('apps', 'totalApplications'), readHistory('containers', 'totalContainers')]);
      update(totals, [chart('applications', apps, count), chart('allocations', containers, count)]);
    },
  };
}
