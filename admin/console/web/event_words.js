// Puts the numbers of an event record into words.

import {resourceText} from './format.js';

/** By `type`. */
export const KINDS = ['Other', 'Ask', 'Application', 'Node', 'Queue', 'User or group'];

/** By `eventChangeType`. */
const CHANGES = ['', 'set', 'added', 'removed'];

/** @type {Record<number, string>} By `eventChangeDetail`. A `*` stands for the change. */
const DETAILS = {
  100: 'ask cancelled', 102: 'ask timed out',
  200: 'allocated', 201: 'asked', 202: 'rejected', 203: 'submitted', 204: 'accepted',
  206: 'running', 207: 'completing', 208: 'completed', 209: 'failing', 210: 'failed',
  211: 'resuming', 212: 'expired',
  213: "held by the queue's application limit", 214: "free of the queue's application limit",
  215: 'held by a user or group limit', 216: 'free of the user or group limit',
  300: 'decommissioned', 302: 'schedulability *', 303: 'allocation *', 304: 'capacity *',
  305: 'occupied room *', 306: 'reservation *',
  401: 'dynamic queue *', 402: 'leaf or parent *', 403: 'maximum *', 404: 'guarantee *',
  405: 'application *', 407: 'quota preemption *',
  500: 'released', 501: 'preempted', 502: 'allocation timed out', 503: 'placeholder replaced',
  504: 'lost with its node',
  600: 'user limit *', 601: 'group limit *', 602: 'group link *', 603: 'user usage *',
  604: 'group usage *',
};

/** @param {import('./types.js').EventRecord} record */
export function eventWords(record) {
  const {type = 0, eventChangeType = 0, eventChangeDetail = 0, resource = {}} = record;
  const amounts = Object.entries(resource.resources || {})
    .map(([name, {value = 0}]) => [name, value]);
  return {
    id: record.id,
    partition: record.partition,
    time: record.timestampNano,
    kind: KINDS[type] || KINDS[0],
    object: record.objectID || '',
    what: (DETAILS[eventChangeDetail] || '*').replace('*', CHANGES[eventChangeType] || ''),
    reference: record.referenceID || '',
    detail: [record.message, resourceText(Object.fromEntries(amounts))].filter(Boolean).join(' · '),
  };
}
