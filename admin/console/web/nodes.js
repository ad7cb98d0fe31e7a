// The nodes, as a heat map of one resource and as a table.

import {parameter, setParameters} from './address.js';
import {get, partitionPath} from './api.js';
import {deviceBars, deviceList, deviceSummary, freeDevices} from './devices.js';
import {h, update} from './dom.js';
import {domainsOf, levelsOf, pathOf} from './domains.js';
import {
  amountOf, compareNames, count, counted, percent, quantity, resourceText, typesOf,
} from './format.js';
import {BANDS, bandOf, HeatMap} from './heat_map.js';
import {detailPanel} from './panel.js';
import {Table} from './table.js';
import {badge, choices, facts, linkTo, meter, searchBox, shortList} from './widgets.js';

/** @typedef {import('./types.js').ClusterNode} ClusterNode */
/** @typedef {import('./domains.js').NodeOrDomain} NodeOrDomain */
/** @typedef {import('./table.js').Column<NodeOrDomain>} Column */

const MOST_TYPE_COLUMNS = 3;

/**
 * Work of other schedulers counts too.
 * @param {ClusterNode} node @param {string} type
 */
const usageOf = (node, type) => ({
  used: amountOf(node.allocated, type) + amountOf(node.occupied, type),
  limit: amountOf(node.capacity, type),
});

/**
 * -1 if the node has none of the type.
 * @param {ClusterNode} node @param {string} type
 */
function loadOf(node, type) {
  const {used, limit} = usageOf(node, type);
  return limit > 0 ? used / limit : -1;
}

/** @param {ClusterNode} node */
function stateOf(node) {
  if (!node.schedulable) return node.cordon ? 'Cordoned' : 'Draining';
  return node.isReserved ? 'Reserved' : 'Ready';
}

/** @param {ClusterNode} node */
const claimantsOf = (node) => [...new Set(node.reservedFor)];

/** @param {NodeOrDomain} row */
const sizeOf = ({members = []}) => members.length;

/** @type {Record<string, Column>} */
const OPTIONAL = {
  devices: {title: 'Devices', width: '120px',
    order: (row) => row.devices?.length ? freeDevices(row) : undefined,
    cell: (row) => row.members ? deviceSummary(row) : row.devices && deviceBars(row)},
  domain: {title: 'Domain', width: 'minmax(90px, 0.7fr)', order: pathOf, cell: pathOf},
  reservedFor: {title: 'Reserved for', width: 'minmax(110px, 0.7fr)',
    order: (row) => claimantsOf(row)[0], cell: (row) => claimantsOf(row).join(', ')},
  members: {title: 'Nodes', width: '80px', order: sizeOf, cell: (row) => count(sizeOf(row))},
};

/**
 * Those of OPTIONAL that some row has a field for.
 * @param {NodeOrDomain[]} rows
 */
const optionalColumns = (rows) =>
  (/** @type {const} */ (['devices', 'domain', 'members', 'reservedFor']))
    .filter((field) => rows.some((row) => row[field]?.length)).map((field) => OPTIONAL[field]);

/** @param {string} title @param {string[]} types @returns {Column[]} */
const columnsFor = (title, types) => [
  {title, width: 'minmax(110px, 1fr)', order: (node) => node.nodeID,
    cell: (node) => h('b', {title: node.nodeID}, node.nodeID)},
  {title: 'State', width: '100px', order: stateOf, cell: (node) => badge(stateOf(node))},
  ...types.map((type) => ({
    title: type,
    width: 'minmax(120px, 1fr)',
    order: (/** @type {ClusterNode} */ node) =>
      loadOf(node, type) >= 0 ? loadOf(node, type) : undefined,
    cell: (/** @type {ClusterNode} */ node) =>
      loadOf(node, type) >= 0 && meter(type, usageOf(node, type)),
  })),
  {title: 'Allocations', width: '110px', order: (node) => node.allocationCount || 0,
    cell: (node) => count(node.allocationCount)},
];

/** @param {NodeOrDomain} node */
const describeNode = (node) => [
  facts([['State', badge(stateOf(node))], ['Control', node.cordon], ['Domain', pathOf(node)],
    ['Devices', deviceSummary(node)], ['Other schedulers', resourceText(node.occupied)]]),
  shortList('Reserved for', claimantsOf(node), (id) => [linkTo('applications', id),
    counted(node.reservedFor?.filter((other) => other === id).length || 0, 'ask')]),
  ...typesOf(node.capacity).map((type) =>
    h('section', '', h('h3', '', type), meter(type, usageOf(node, type)))),
  !node.members && deviceList(node),
  shortList('Nodes', node.members || [], (member) =>
    [linkTo('nodes', member.nodeID), deviceSummary(member) || stateOf(member)]),
  shortList('Attributes', Object.entries(node.attributes || {}), (pair) => pair),
  shortList('Allocations', node.allocations || [], ({applicationId = '', resource}) =>
    [linkTo('applications', applicationId), resourceText(resource)]),
  shortList('Work of other schedulers', node.foreignAllocations || [],
    ({allocationKey, resource}) => [allocationKey, resourceText(resource)]),
];

/** @param {import('./heat_map.js').Cell[]} cells */
function legendOf(cells) {
  const totals = BANDS.map(() => 0);
  for (const {load} of cells) ++totals[bandOf(load)];
  return [
    ...BANDS.flatMap((name, band) => [
      h('i', {style: `background: var(--heat-${band})`}), name, h('b', '', count(totals[band]))]),
    h('i', 'closed'), 'closed', h('b', '', count(cells.filter(({closed}) => closed).length)),
  ];
}

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function nodesView(partition) {
  /** @type {ClusterNode[] | undefined} */
  let nodes;
  /** @type {string[]} */
  let types = [];
  /** @type {string[]} */
  let levels = [];
  /** @type {ClusterNode[]} Those that have the chosen type, in the table's order. */
  let mapped = [];
  const chosenType = () => types.includes(parameter('type')) ? parameter('type') : types[0];
  const chosenLevel = () => levels.includes(parameter('group')) ? parameter('group') : '';
  const search = searchBox('Search name, state or attribute');
  const typeChoices = choices('type', 'Resource');
  const levelChoices = choices('group', 'Group by');
  levelChoices.root.addEventListener('click', () => setParameters({id: ''}));
  const legend = h('p', 'legend');
  /** @type {Table<NodeOrDomain>} */
  const table = new Table({label: 'Nodes', rowHeight: 42, key: (node) => node.nodeID});
  const map = new HeatMap((id) => setParameters({id}), (index) => {
    const type = chosenType();
    const {used, limit} = usageOf(mapped[index], type);
    return `${mapped[index].nodeID}: ${quantity(type, used)} of ${quantity(type, limit)} ${type}` +
      ` (${percent(used, limit)})`;
  });
  const panel = detailPanel('Node', async (id) =>
    describeNode(table.rows.find((row) => row.members && row.nodeID === id) ||
      await get(`${partitionPath(partition)}/node/${encodeURIComponent(id)}`)));

  function draw() {
    if (!nodes) return;
    const type = chosenType();
    const matches = search.matcher();
    const found = nodes.filter((node) =>
      matches([node.nodeID, stateOf(node), ...Object.values(node.attributes || {})].join(' ')));
    const columns = types.filter((other, index) => index < MOST_TYPE_COLUMNS || other === type);
    typeChoices.show(types.map((value) => ({value, text: value})), type);
    const level = chosenLevel();
    const rows = level ? domainsOf(found, level) : found;
    levelChoices.show(levels.length === 0 ? [] :
      ['', ...levels].map((value) => ({value, text: `By ${value || 'node'}`})), level);
    table.show(
      [...columnsFor(level ? 'Domain' : 'Node', columns), ...optionalColumns(level ? rows : nodes)],
      rows, nodes.length > 0 ? 'No node matches.' : 'The resource manager has added no nodes.');
    panel.draw(level ? 'Domain' : 'Node');
    mapped = table.rows.filter((node) => loadOf(node, type) >= 0);
    const cells = mapped.map((node) =>
      ({id: node.nodeID, load: loadOf(node, type), closed: !node.schedulable}));
    map.show(cells, parameter('id'));
    update(legend, legendOf(cells));
  }

  return {
    root: h('div', 'split',
      h('div', 'stack', h('div', 'tools', search.root, typeChoices.root, levelChoices.root),
        h('div', 'card padded', legend, map.root), table.root),
      panel.root),
    draw,
    async load() {
      /** @type {ClusterNode[]} */
      const list = await get(`${partitionPath(partition)}/nodes?brief`);
      nodes = list.sort((a, b) => compareNames(a.nodeID, b.nodeID));
      types = typesOf(list.reduce((all, node) => Object.assign(all, node.capacity), {}));
      levels = levelsOf(list);
      draw();
      await panel.load();
    },
  };
}
