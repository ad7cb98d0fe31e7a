// A value over time.

import {h, svg} from './dom.js';
import {clock} from './format.js';

/** @typedef {{time: number, value: number}} Point Time is in Unix nanoseconds. */

/**
 * The shape alone, stretched to fill its box.
 * @param {Point[]} points @param {number} top
 */
export function area(points, top) {
  const start = points[0].time;
  const span = points[points.length - 1].time - start;
  /** @param {number} value */
  const y = (value) => (100 - 100 * Math.min(value / (top || 1), 1)).toFixed(1);
  const line = span <= 0 ? `M0,${y(points[0].value)}H100` : 'M' + points.map(({time, value}) =>
    `${(100 * (time - start) / span).toFixed(2)},${y(value)}`).join('L');
  return svg('svg',
    {class: 'area', viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': 'true'},
    svg('path', {class: 'fill', d: `${line}V100H0Z`}), svg('path', {class: 'line', d: line}));
}

/**
 * @param {string} title @param {Point[]} points @param {(value: number) => string} text
 * @param {number} [capacity] The least height of the scale.
 */
export function chart(title, points, text, capacity = 0) {
  if (points.length === 0) {
    return h('figure', 'chart card', h('figcaption', '', h('b', '', title)),
      h('p', 'empty', 'The first sample is taken a minute after the server starts.'));
  }
  const last = points[points.length - 1];
  const peak = Math.max(...points.map(({value}) => value));
  const top = Math.max(capacity, peak);
  return h('figure', 'chart card',
    h('figcaption', '', h('b', '', title),
      h('span', 'muted', `latest ${text(last.value)}, peak ${text(peak)}`)),
    h('div', 'scale', h('span', '', text(top)), h('span', '', '0')),
    area(points, top),
    h('div', 'times', h('span', '', clock(points[0].time)), h('span', '', clock(last.time))));
}
