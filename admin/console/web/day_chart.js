// A stacked bar for each day.

import {h} from './dom.js';
import {amountOf, count, day, hoursText, quantity} from './format.js';

/** @typedef {import('./types.js').Resource} Resource */
/** @typedef {{name: string, resource_seconds: Resource, parts: Resource[]}} Usage */

// The colours are `--series-0` to `--series-7`. The last may stand for all the rest.
const COLOURS = 8;

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * Largest first.
 * @param {Usage[]} usage @param {string} type
 */
function seriesOf(usage, type) {
  const all = usage.map(({name, parts}) => ({name, days: parts.map((one) => amountOf(one, type))}))
    .filter(({days}) => sum(days) > 0).sort((a, b) => sum(b.days) - sum(a.days));
  if (all.length <= COLOURS) return all;
  const rest = all.splice(COLOURS - 1);
  return [...all, {name: `${count(rest.length)} others`,
    days: rest[0].days.map((_, index) => sum(rest.map(({days}) => days[index])))}];
}

/** @param {Date[]} days @param {Usage[]} usage With a part for each day. @param {string} type */
export function dayChart(days, usage, type) {
  const series = seriesOf(usage, type);
  const labels = days.map((date) => day(date.getTime() * 1e6));
  const top = Math.max(...days.map((_, index) => sum(series.map((each) => each.days[index]))));
  /** @param {number} index */
  const colour = (index) => `background: var(--series-${index})`;
  const bars = labels.map((label, index) => h('div', 'day', ...series.map((each, place) =>
    each.days[index] > 0 && h('i', {
      style: `${colour(place)}; height: ${(100 * each.days[index] / top).toFixed(2)}%`,
      title: `${label}, ${each.name}: ${hoursText(type, each.days[index])}`,
    }))));
  return [
    h('figure', 'chart days',
      h('figcaption', '', h('b', '', `${type}-hours a day`)),
      h('div', 'scale', h('span', '', quantity(type, top / 3600)), h('span', '', '0')),
      h('div', 'bars', ...bars),
      h('div', 'times', h('span', '', labels[0]), h('span', '', labels[labels.length - 1]))),
    h('p', 'legend', ...series.flatMap((each, place) => [h('i', {style: colour(place)}),
      h('span', '', each.name), h('b', '', quantity(type, sum(each.days) / 3600))])),
  ];
}
