// Nodes, summed by their domain of one level of the topology.

import {amountOf, compareNames, typesOf} from './format.js';

/** @typedef {import('./types.js').ClusterNode} ClusterNode */
/** @typedef {ClusterNode & {members?: ClusterNode[]}} NodeOrDomain */

/**
 * `b1/r2`: its whole path or, with a level, that down to it. Empty if it is in no such domain.
 * @param {ClusterNode} node @param {string} [level]
 */
export function pathOf({domain = []}, level = '') {
  const depth = level ? domain.findIndex((part) => part.level === level) + 1 : domain.length;
  return domain.slice(0, depth).map(({value}) => value).join('/');
}

/** @param {ClusterNode[]} nodes */
export const levelsOf = (nodes) =>
  [...new Set(nodes.flatMap(({domain = []}) => domain.map(({level}) => level)))];

/** @param {ClusterNode[]} nodes @param {'capacity' | 'allocated' | 'occupied'} field */
function sumOf(nodes, field) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const {[field]: resource} of nodes) {
    for (const type of typesOf(resource)) {
      sums.set(type, (sums.get(type) || 0) + amountOf(resource, type));
    }
  }
  return Object.fromEntries(sums);
}

/**
 * Each domain as if it were one large node.
 * @param {ClusterNode[]} nodes @param {string} level @returns {NodeOrDomain[]}
 */
export function domainsOf(nodes, level) {
  /** @type {Map<string, ClusterNode[]>} */
  const domains = new Map();
  for (const node of nodes) {
    const path = pathOf(node, level) || '(none)';
    if (!domains.get(path)?.push(node)) domains.set(path, [node]);
  }
  return [...domains].sort(([a], [b]) => compareNames(a, b)).map(([nodeID, members]) => ({
    nodeID,
    members,
    capacity: sumOf(members, 'capacity'),
    allocated: sumOf(members, 'allocated'),
    occupied: sumOf(members, 'occupied'),
    schedulable: members.some(({schedulable}) => schedulable),
    isReserved: members.some(({isReserved}) => isReserved),
    reservedFor: members.flatMap(({reservedFor = []}) => reservedFor),
    allocationCount: members.reduce((sum, {allocationCount = 0}) => sum + allocationCount, 0),
    devices: members.flatMap(({devices = []}) => devices),
  }));
}
