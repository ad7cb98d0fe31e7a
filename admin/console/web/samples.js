// Resource usage since the page was opened. The server's history is not this fine.

import {qualifiedName} from './api.js';
import {amountOf} from './format.js';

/** @typedef {import('./types.js').Partition} Partition */

const MOST_SAMPLES = 1800;

/** @type {Map<string, {time: number, used?: import('./types.js').Resource}[]>} */
const samples = new Map();

/** @param {Partition} partition */
export function recordUsage(partition) {
  const name = qualifiedName(partition);
  const earlier = (samples.get(name) || []).slice(1 - MOST_SAMPLES);
  samples.set(name, [...earlier, {time: Date.now() * 1e6, used: partition.capacity.usedCapacity}]);
}

/** @param {Partition} partition @param {string} type */
export const usageOver = (partition, type) => (samples.get(qualifiedName(partition)) || [])
  .map(({time, used}) => ({time, value: amountOf(used, type)}));
