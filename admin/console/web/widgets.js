// Small parts that several views share.

import {addressOf, parameter, setParameters} from './address.js';
import {h, targetOf, update} from './dom.js';
import {count, quantity} from './format.js';

/** @typedef {import('./dom.js').Child} Child */
/** @typedef {{used: number, limit: number, pending?: number, guaranteed?: number}} Usage */

/**
 * A bar as long as the limit: solid for use, hatched for demand.
 * @param {Usage} usage
 */
function bar({used, limit, pending = 0, guaranteed = 0}) {
  /** @param {number} amount */
  const share = (amount) => `${(100 * Math.min(amount / (limit || 1), 1)).toFixed(1)}%`;
  return h('span', {class: 'bar', 'aria-hidden': true},
    h('span', {class: 'pending', style: `width: ${share(pending && used + pending)}`}),
    h('span', {class: used > limit ? 'used over' : 'used', style: `width: ${share(used)}`}),
    guaranteed > 0 && h('span', {class: 'guarantee', style: `left: ${share(guaranteed)}`}));
}

/**
 * A bar under its numbers.
 * @param {string} type @param {Usage} usage
 */
export function meter(type, usage) {
  const {used, limit, pending = 0} = usage;
  return h('span', 'meter',
    h('span', 'figures',
      h('span', '', quantity(type, used), h('span', 'muted', ` / ${quantity(type, limit)}`)),
      pending > 0 && h('span', 'warn', `+${quantity(type, pending)} waiting`)),
    bar(usage));
}

/** @param {string} state */
export const badge = (state) => h('span', {class: 'badge', 'data-state': state}, state);

/** @param {string} view @param {string} id @param {Record<string, string>} [more] Parameters. */
export const linkTo = (view, id, more) => h('a', {href: addressOf(view, {id, ...more})}, id);

/**
 * Leaves out the pairs that have no value.
 * @param {[string, Child][]} pairs
 */
export const facts = (pairs) => h('dl', '', ...pairs.filter(([, value]) => value)
  .flatMap(([name, value]) => [h('dt', '', name), h('dd', '', value)]));

/**
 * A titled list of the first items, or nothing if there are none.
 * @template T
 * @param {string} title @param {T[]} items @param {(item: T) => [Child, Child]} describe
 */
export function shortList(title, items, describe) {
  const shown = items.slice(0, 100);
  return items.length > 0 && h('section', '', h('h3', '', title),
    h('ul', 'pairs', ...shown.map(describe).map(([left, right]) =>
      h('li', '', h('span', '', left), h('span', 'muted', right)))),
    items.length > shown.length &&
      h('p', 'muted', `and ${count(items.length - shown.length)} more`));
}

/**
 * An input that is bound to the parameter `q`.
 * @param {string} label
 */
export function searchBox(label) {
  const root = h('input', {type: 'search', placeholder: `${label}  ( / )`, 'aria-label': label});
  root.addEventListener('input', () => setParameters({q: root.value}));
  return {
    root,
    /**
     * Shows the parameter.
     * @returns {(text: string) => boolean} Whether it has every word.
     */
    matcher() {
      if (root.value !== parameter('q')) root.value = parameter('q');
      const words = root.value.toLowerCase().split(/\s+/).filter(Boolean);
      return (text) => words.every((word) => text.toLowerCase().includes(word));
    },
  };
}

/**
 * A row of buttons that set one parameter.
 * @param {string} name @param {string} label
 */
export function choices(name, label) {
  const root = h('div', {class: 'choices', role: 'group', 'aria-label': label});
  root.addEventListener('click', (event) => {
    const button = targetOf(event, 'button');
    if (button) setParameters({[name]: button.dataset.value || ''});
  });
  return {
    root,
    /** @param {{value: string, text: string, total?: number}[]} options @param {string} chosen */
    show(options, chosen = parameter(name)) {
      update(root, options.map(({value, text, total}) =>
        h('button', {type: 'button', 'data-value': value, 'aria-pressed': value === chosen},
          text, total !== undefined && h('span', 'total', count(total)))));
    },
  };
}
