// The totals of a partition, above every view.

import {area} from './chart.js';
import {h} from './dom.js';
import {amountOf, count, counted, percent, quantity, typesOf} from './format.js';
import {usageOver} from './samples.js';

const MOST_TYPES = 4;
const RECENT_SAMPLES = 150;

/** @param {string} title @param {string} figure @param {string} note @param {Node} [picture] */
const tile = (title, figure, note, picture) => h('div', 'tile card',
  h('div', '', h('h3', '', title), h('p', '', h('strong', '', figure), h('span', 'muted', note))),
  picture);

/** @param {import('./types.js').Partition} partition */
export function summaryTiles(partition) {
  const {capacity, usedCapacity} = partition.capacity;
  const {Running = 0, Accepted = 0} = partition.applications || {};
  return [
    ...typesOf(capacity).slice(0, MOST_TYPES).map((type) => {
      const [used, all] = [amountOf(usedCapacity, type), amountOf(capacity, type)];
      return tile(type, percent(used, all), ` ${quantity(type, used)} of ${quantity(type, all)}`,
        area(usageOver(partition, type).slice(-RECENT_SAMPLES), all));
    }),
    tile('applications', count(Running), ` running, ${count(Accepted)} not started`),
    tile('nodes', count(partition.totalNodes),
      ` with ${counted(partition.totalContainers || 0, 'allocation')}`),
  ];
}
