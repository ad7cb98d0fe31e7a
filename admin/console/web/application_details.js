// One application, live or ended: why it waits, what it has, and what has happened to it.

import {parameter} from './address.js';
import {get, hasStatus, partitionPath, qualifiedName} from './api.js';
import {h} from './dom.js';
import {eventSearch} from './event_search.js';
import {
  age, capitalized, clock, codeWords, count, counted, dayAndClock, duration, momentOf,
  resourceText, startsIn, usedText,
} from './format.js';
import {detailPanel} from './panel.js';
import {findRun, wasLiveAt} from './runs.js';
import {badge, facts, linkTo, shortList} from './widgets.js';

/** @typedef {import('./types.js').Application} Application */
/** @typedef {import('./types.js').Partition} Partition */
/** @typedef {import('./types.js').Run} Run */

/**
 * The scheduler's `Accepted` means that nothing is placed yet.
 * @param {Application} app
 */
export const stateOf = (app) =>
  app.applicationState === 'Accepted' && app.pendingResource ? 'Waiting' : app.applicationState;

/** @param {import('./types.js').Wait} wait */
function waitCard(wait) {
  const {code, message, remedy, count: asks = 1, resource, since, ahead} = wait;
  const start = startsIn(wait);
  return h('article', 'wait',
    h('h3', '', codeWords(code)),
    h('p', 'message', message),
    ahead !== undefined && h('p', 'when', h('b', '', 'When: '),
      `${count(ahead)} ahead in its queue; `,
      start ? `expected to start in ${start}` : 'no start can be worked out'),
    remedy && h('p', 'remedy', h('b', '', 'Way out: '), remedy),
    h('p', 'muted', counted(asks, 'ask'), resource && ` of ${resourceText(resource)}`,
      since !== undefined && `, for ${age(since)}`));
}

/**
 * @param {Application} app @param {import('./types.js').Explanation} explanation
 * @param {Run} [run]
 */
const describeLive = (app, {waits = [], moreWaits = 0}, run) => [
  h('div', 'waits', ...waits.map(waitCard),
    moreWaits > 0 && h('p', 'muted', `and ${counted(moreWaits, 'more group')} of asks`),
    waits.length === 0 && h('p', 'muted', 'Nothing is waiting.')),
  facts([
    ['State', badge(stateOf(app))],
    ['Controls', app.controls?.join('; ')],
    ['Queue', app.queueName && linkTo('queues', app.queueName)],
    ['User', app.user],
    ['Submitted', `${age(app.submissionTime)} ago`],
    ['Uses', resourceText(app.usedResource)],
    ['Waits for', resourceText(app.pendingResource)],
    ['Peak', resourceText(app.maxUsedResource)],
    ['Has used', usedText(run?.resource_seconds)],
  ]),
  shortList('Allocations', app.allocations || [], ({allocationKey, nodeId = ''}) =>
    [allocationKey, linkTo('nodes', nodeId)]),
];

/** @param {Run} run */
const describeEnded = (run) => [
  h('div', 'waits', run.reason && h('p', 'muted', run.reason)),
  facts([
    ['State', badge(capitalized(run.state))],
    ['Queue', run.queueName && linkTo('queues', run.queueName)],
    ['User', run.user],
    ['Submitted', dayAndClock(run.submitted)],
    ['Ended', run.ended !== undefined && dayAndClock(run.ended)],
    ['Longest wait',
      run.longestWaitSeconds !== undefined && duration(Math.round(run.longestWaitSeconds))],
    ['Peak', resourceText(run.peak)],
    ['Used', usedText(run.resource_seconds)],
  ]),
];

/** @param {Run} run @param {import('./event_search.js').Event[]} events */
const describePast = (run, events) => [
  shortList('Preemptions', run.preemptions || [], (victim) => [
    `${clock(victim.time)} ${victim.allocationKey}`,
    h('span', '', 'for ', victim.forApplication ?
      linkTo('applications', victim.forApplication, {at: momentOf(victim.time)}) :
      linkTo('queues', victim.forQueue))]),
  shortList('States', run.stateLog || [], (entry) =>
    [entry.applicationState, dayAndClock(entry.time)]),
  shortList('Events', events.filter(({time}) => wasLiveAt(run, time)), (event) =>
    [[event.kind === 'Ask' ? event.object : event.reference, event.detail].join(' ').trim(),
      clock(event.time)]),
];

/**
 * @param {Partition} partition @param {string} id
 * @returns {Promise<[Application, import('./types.js').Explanation] | undefined>}
 */
function readLive(partition, id) {
  const name = encodeURIComponent(id);
  return Promise.all([
    get(`${partitionPath(partition)}/application/${name}`),
    get(`berth/v1/explain/${name}?partition=${encodeURIComponent(qualifiedName(partition))}`),
  ]).catch((error) => {
    if (!hasStatus(error, 404)) throw error;
    return undefined;
  });
}

/**
 * Shows the run of `id` that was live at the time `at`, or without that the latest.
 * @param {Partition} partition
 */
export function applicationPanel(partition) {
  const findEvents = eventSearch();
  return detailPanel('Application', async (id) => {
    const time = Number(parameter('at')) * 1e6 || Infinity;
    const live = await readLive(partition, id);
    const [run, events] = await Promise.all([findRun(partition, id, time),
      // The server may be set to keep none.
      findEvents({partition: qualifiedName(partition), application: id}).catch(() => [])]);
    const hasEnded = run?.ended !== undefined;
    if (run && (!live || (hasEnded && wasLiveAt(run, time)))) {
      return [...describeEnded(run), ...describePast(run, events)];
    }
    if (!live) return [h('p', 'muted', 'No application has this name, nor any in the history.')];
    const open = hasEnded ? undefined : run;
    const [app] = live;
    return [...describeLive(...live, open),
      ...describePast(open || {...app, state: '', submitted: app.submissionTime}, events)];
  });
}
