// The runs that an application's name has had.

import {get, hasStatus, partitionPath, qualifiedName} from './api.js';

/** @typedef {import('./types.js').Partition} Partition */
/** @typedef {import('./types.js').Run} Run */

// The history has whole milliseconds.
const SLACK = 1e6;

/** @param {Run} run @param {number} time */
export const wasLiveAt = ({submitted, ended = Infinity}, time) =>
  submitted - SLACK <= time && time <= ended + SLACK;

/** @param {import('./types.js').Application} app @returns {Run} */
const runOf = (app) => ({
  ...app,
  state: app.applicationState,
  reason: app.rejectedMessage,
  submitted: app.submissionTime,
  ended: app.stateLog?.slice(-1)[0]?.time ?? app.submissionTime,
  peak: app.maxUsedResource,
});

/** @param {Partition} partition @param {string} id @returns {Promise<Run[]>} Newest first. */
async function readRuns(partition, id) {
  const query = new URLSearchParams({partition: qualifiedName(partition), application: id});
  try {
    return await get(`berth/v1/history?${query}`);
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
  }
  // With the history turned off, the scheduler's own records are all there is.
  /** @type {import('./types.js').Application[][]} */
  const lists = await Promise.all(['completed', 'rejected'].map((list) =>
    get(`${partitionPath(partition)}/applications/${list}?brief`)));
  return lists.flat().filter((app) => app.applicationID === id).map(runOf)
    .sort((a, b) => b.submitted - a.submitted);
}

/**
 * The run that was live at that time, or else the last before it.
 * @param {Partition} partition @param {string} id @param {number} time
 */
export async function findRun(partition, id, time) {
  const runs = await readRuns(partition, id);
  return runs.find((run) => wasLiveAt(run, time)) || runs.find((run) => run.submitted <= time);
}
