// One application: why it waits, and what it has.

import {get, hasStatus, partitionPath, qualifiedName} from './api.js';
import {h} from './dom.js';
import {age, clock, codeWords, count, counted, resourceText, startsIn} from './format.js';
import {badge, facts, linkTo, shortList} from './widgets.js';

/** @typedef {import('./types.js').Application} Application */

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

/** @param {Application} app @param {import('./types.js').Explanation} explanation */
function describe(app, {waits = [], moreWaits = 0}) {
  return [
    h('div', 'waits', ...waits.map(waitCard),
      moreWaits > 0 && h('p', 'muted', `and ${counted(moreWaits, 'more group')} of asks`),
      waits.length === 0 && h('p', 'muted', app.rejectedMessage || 'Nothing is waiting.')),
    facts([
      ['State', badge(stateOf(app))],
      ['Queue', app.queueName && linkTo('queues', app.queueName)],
      ['User', app.user],
      ['Submitted', `${age(app.submissionTime)} ago`],
      ['Uses', resourceText(app.usedResource)],
      ['Waits for', resourceText(app.pendingResource)],
      ['Peak', resourceText(app.maxUsedResource)],
    ]),
    shortList('History', app.stateLog || [], (entry) =>
      [entry.applicationState, clock(entry.time)]),
    shortList('Allocations', app.allocations || [], ({allocationKey, nodeId = ''}) =>
      [allocationKey, linkTo('nodes', nodeId)]),
  ];
}

/**
 * @param {import('./types.js').Partition} partition @param {string} id
 * @param {Application} [ended] Its entry in a list, since only live ones have a route.
 */
export async function describeApplication(partition, id, ended) {
  if (ended) return describe(ended, {});
  const name = encodeURIComponent(id);
  try {
    const [app, explanation] = await Promise.all([
      get(`${partitionPath(partition)}/application/${name}`),
      get(`berth/v1/explain/${name}?partition=${encodeURIComponent(qualifiedName(partition))}`),
    ]);
    return describe(app, explanation);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    return [h('p', 'muted', 'No live application has this name. It may have ended.')];
  }
}
