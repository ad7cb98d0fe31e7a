// A node's devices, such as its GPU cards.

import {h} from './dom.js';
import {count, quantity} from './format.js';
import {shortList} from './widgets.js';

/** @typedef {import('./types.js').ClusterNode} ClusterNode */

/** @param {ClusterNode} node */
const devicesOf = ({devices = []}) => devices.flatMap(({type, each, available}) =>
  available.map((free, number) => ({type, number, each, used: each - free})));

/** @param {ClusterNode} node */
export const freeDevices = (node) => devicesOf(node).filter(({used}) => used <= 0).length;

/**
 * `3 of 8 free`, or nothing for a node without devices.
 * @param {ClusterNode} node
 */
export function deviceSummary(node) {
  const all = devicesOf(node).length;
  return all > 0 ? `${count(freeDevices(node))} of ${count(all)} free` : '';
}

/**
 * A little bar for each, as high as it is full.
 * @param {ClusterNode} node
 */
export const deviceBars = (node) => h('span',
  {class: 'devices', role: 'img', 'aria-label': deviceSummary(node), title: deviceSummary(node)},
  ...devicesOf(node).map(({each, used}) => h('i', '', h('span', {
    class: used > each ? 'used over' : 'used',
    style: `height: ${Math.ceil(100 * Math.min(used / each, 1))}%`,
  }))));

/** @param {ClusterNode} node */
export const deviceList = (node) =>
  shortList('Devices', devicesOf(node), ({type, number, each, used}) =>
    [`${type} ${number}`, `${quantity(type, used)} / ${quantity(type, each)}`]);
