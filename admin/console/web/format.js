// Amounts and times, for people.

/** @typedef {import('./types.js').Resource} Resource */

const NUMBER = new Intl.NumberFormat('en', {maximumFractionDigits: 3});
const CLOCK = new Intl.DateTimeFormat('en-GB', {timeStyle: 'medium'});
const DATE = new Intl.DateTimeFormat('en-GB', {day: 'numeric', month: 'short'});
const BYTE_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const FIRST_TYPES = ['vcore', 'memory'];

/** Orders `node-9` before `node-10`. */
export const compareNames = new Intl.Collator('en', {numeric: true}).compare;

/** @param {number} [number] */
export const count = (number) => NUMBER.format(number || 0);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${whole > 0 ? Math.floor(100 * part / whole) : 0}%`;

/**
 * A type may be called `constructor`, so inherited properties do not count.
 * @param {Resource | undefined} resource @param {string} type
 */
export const hasType = (resource, type) =>
  resource !== undefined && Object.prototype.hasOwnProperty.call(resource, type);

/** @param {Resource | undefined} resource @param {string} type */
export const amountOf = (resource, type) =>
  resource && hasType(resource, type) ? resource[type] : 0;

/**
 * Cores and memory come first.
 * @param {...(Resource | undefined)} resources
 */
export function typesOf(...resources) {
  const types = new Set(resources.flatMap((resource) => Object.keys(resource || {})));
  return [...FIRST_TYPES.filter((type) => types.has(type)),
    ...[...types].filter((type) => !FIRST_TYPES.includes(type)).sort()];
}

/** @param {string} type @param {number} amount */
export function quantity(type, amount) {
  if (type === 'vcore') return count(amount / 1000);
  if (!/^(memory|ephemeral-storage|hugepages-.*)$/.test(type)) return count(amount);
  const power = Math.floor(Math.log2(Math.max(Math.abs(amount), 1)) / 10);
  return `${Number((amount / 1024 ** power).toFixed(1))}${BYTE_UNITS[power]}`;
}

/** @param {Resource} [resource] */
export const resourceText = (resource) => typesOf(resource)
  .map((type) => `${quantity(type, amountOf(resource, type))} ${type}`).join(', ');

/**
 * Resource-seconds in hours, such as `1.5 vcore-hours`.
 * @param {string} type @param {number} seconds
 */
export const hoursText = (type, seconds) => `${quantity(type, seconds / 3600)} ${type}-hours`;

/** @param {Resource} [used] In resource-seconds. */
export const usedText = (used) =>
  typesOf(used).map((type) => hoursText(type, amountOf(used, type))).join(', ');

/** @param {number} seconds A whole number. */
export function duration(seconds) {
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days > 0) return `${days}d${hours % 24}h`;
  if (hours > 0) return `${hours}h${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m${seconds % 60}s` : `${seconds}s`;
}

/** @param {number} nanoseconds A Unix time. */
export const age = (nanoseconds) =>
  duration(Math.max(0, Math.floor(Date.now() / 1e3 - nanoseconds / 1e9)));

/**
 * How long until it is expected to start, with `~` unless that rests on stated durations alone.
 * Empty if it is unknown.
 * @param {{expectedStartSeconds?: number, expectedStartBasis?: string}} waiting
 */
export const startsIn = ({expectedStartSeconds: seconds, expectedStartBasis: basis}) =>
  seconds === undefined ? '' : `${basis === 'estimates' ? '' : '~'}${duration(seconds)}`;

/** @param {number} nanoseconds A Unix time. */
export const clock = (nanoseconds) => CLOCK.format(nanoseconds / 1e6);

/** @param {number} nanoseconds A Unix time. */
export const day = (nanoseconds) => DATE.format(nanoseconds / 1e6);

/** @param {number} nanoseconds A Unix time. */
export const dayAndClock = (nanoseconds) => `${day(nanoseconds)} ${clock(nanoseconds)}`;

/**
 * For the parameter `at`, which tells apart the runs of one name.
 * @param {number} nanoseconds A Unix time at which the run was live.
 */
export const momentOf = (nanoseconds) => String(Math.floor(nanoseconds / 1e6));

/** @param {string} word */
export const capitalized = (word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();

/**
 * Turns a stable code such as `queue_maximum` into words.
 * @param {string} code
 */
export const codeWords = (code) => code.replace(/_/g, ' ');
