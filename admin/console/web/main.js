// Shows the view that the address names, and keeps it up to date.

import {addressOf, currentView, parameter} from './address.js';
import {get, hasStatus, messageOf, qualifiedName} from './api.js';
import {applicationsView} from './applications.js';
import {configurationView} from './configuration.js';
import {byId, h, update} from './dom.js';
import {eventsView} from './events.js';
import {setUpShortcuts, setUpSignIn, setUpTheme} from './header.js';
import {historyView} from './history.js';
import {nodesView} from './nodes.js';
import {queuesView} from './queues.js';
import {quotaView} from './quota.js';
import {recordUsage} from './samples.js';
import {summaryTiles} from './summary.js';
import {usageView} from './usage.js';

/** @typedef {import('./types.js').Partition} Partition */

const TABS = [
  {name: 'queues', title: 'Queues', create: queuesView},
  {name: 'applications', title: 'Applications', create: applicationsView},
  {name: 'nodes', title: 'Nodes', create: nodesView},
  {name: 'usage', title: 'Usage', create: usageView},
  {name: 'events', title: 'Events', create: eventsView},
  {name: 'configuration', title: 'Configuration', create: configurationView},
  {name: 'quota', title: 'Quota', create: quotaView},
  {name: 'history', title: 'History', create: historyView},
];
const REST_MS = 2000;
// After a slow refresh it rests this many times as long, to spare a busy server.
const REST_FACTOR = 4;
const HEALTH_MS = 30000;
const PATIENCE_MS = 4000;

const partitionSelect = /** @type {HTMLSelectElement} */ (byId('partition'));
/** @type {Partition[]} */
let partitions = [];
/** @type {{key: string, partition?: Partition, view: import('./types.js').View} | undefined} */
let shown;
let paused = false;
let round = 0;
let timer = 0;
let overdue = 0;
let healthDue = 0;
let loadedQuery = '';

/** @param {Partition | undefined} partition */
function drawPartitions(partition) {
  partitionSelect.hidden = partitions.length === 0;
  update(partitionSelect, partitions.map((each) =>
    h('option', {value: qualifiedName(each)}, `${each.clusterId} / ${each.name}`)));
  partitionSelect.value = partition ? qualifiedName(partition) : '';
  update(byId('summary'), partition ? summaryTiles(partition) : []);
}

/** @returns {boolean} Whether the view is a new one, which has yet to load. */
function showView() {
  const tab = TABS.find(({name}) => name === currentView()) || TABS[0];
  document.title = `${tab.title} · Berth`;
  update(byId('tabs'), TABS.map((each, index) => h('a', {
    href: addressOf(each.name), 'aria-current': each === tab && 'page', title: `Key ${index + 1}`,
  }, each.title)));

  const wanted = parameter('partition');
  const partition = partitions.find((each) => !wanted || qualifiedName(each) === wanted);
  drawPartitions(partition);
  // Pools, jobs and usage reports need no scheduler.
  if (tab.create === quotaView) {
    if (shown && shown.key === tab.name) return false;
    return replaceView({key: tab.name, view: quotaView()});
  }
  if (!partition) {
    shown = undefined;
    byId('view').replaceChildren(h('p', 'empty', wanted ? `There is no partition ${wanted}.` :
      'No resource manager has registered yet. To see a made-up cluster, run: berth demo --keep'));
    return false;
  }
  const key = `${tab.name} ${qualifiedName(partition)}`;
  if (shown && shown.partition && shown.key === key) {
    Object.assign(shown.partition, partition);
    return false;
  }
  const own = {...partition};
  return replaceView({key, partition: own, view: tab.create(own)});
}

/** @param {NonNullable<typeof shown>} next @returns {true} */
function replaceView(next) {
  shown = next;
  byId('view').replaceChildren(shown.view.root);
  // Focus that was in the old view would otherwise fall back to the top of the page.
  const table = shown.view.root.querySelector('.table');
  if (table instanceof HTMLElement && round > 1 && document.activeElement === document.body) {
    table.focus();
  }
  return true;
}

const currentQuery = () => shown?.view.query?.() || '';

async function checkHealth() {
  if (Date.now() < healthDue) return;
  /** @type {{HealthChecks?: {Name: string, Succeeded: boolean, DiagnosisMessage?: string}[]}} */
  const {HealthChecks = []} = await get('ws/v1/scheduler/healthcheck');
  healthDue = Date.now() + HEALTH_MS;
  update(byId('health'), [HealthChecks.filter((check) => !check.Succeeded)
    .map((check) => `Failed health check "${check.Name}": ${check.DiagnosisMessage}`).join('\n')]);
}

/** @param {string} trouble */
function drawStatus(trouble) {
  const button = byId('pause');
  button.textContent = button.dataset.state = paused ? 'Paused' : trouble ? 'Stale' : 'Live';
  update(byId('trouble'), [trouble && `Not up to date: ${trouble}.`]);
}

/** Reads everything once and plans the next time. A later call supersedes one under way. */
async function refresh() {
  clearTimeout(timer);
  const mine = ++round;
  const start = performance.now();
  let trouble = '';
  // It goes on while rounds supersede each other.
  if (!overdue) overdue = setTimeout(drawStatus, PATIENCE_MS, 'the server is slow to answer');
  try {
    partitions = await get('ws/v1/partitions');
    if (mine !== round) return;
    partitions.forEach(recordUsage);
    showView();
    loadedQuery = currentQuery();
    if (shown) await shown.view.load();
    await checkHealth();
  } catch (error) {
    trouble = messageOf(error);
    if (mine === round && (hasStatus(error, 401) || hasStatus(error, 403))) askForToken(trouble);
  }
  if (mine !== round) return;
  clearTimeout(overdue);
  overdue = 0;
  drawStatus(trouble);
  const rest = Math.max(REST_MS, trouble ? 0 : REST_FACTOR * (performance.now() - start));
  timer = setTimeout(refreshIfWatched, rest);
}

function refreshIfWatched() {
  if (!paused && !document.hidden) refresh();
}

const askForToken = setUpSignIn(refresh);
setUpTheme(() => shown && shown.view.draw());
setUpShortcuts();
addEventListener('hashchange', () => {
  const isNew = showView();
  if (!isNew) shown?.view.draw();
  if (isNew || currentQuery() !== loadedQuery) refresh();
});
document.addEventListener('visibilitychange', refreshIfWatched);
partitionSelect.addEventListener('change', () => {
  location.hash = addressOf(currentView(), {partition: partitionSelect.value});
});
byId('pause').addEventListener('click', () => {
  paused = !paused;
  drawStatus('');
  refreshIfWatched();
});
refresh();
