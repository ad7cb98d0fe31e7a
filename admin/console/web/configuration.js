// The queues.yaml in force for the partition's resource manager.

import {get} from './api.js';
import {h, update} from './dom.js';
import {facts} from './widgets.js';

/**
 * Sets keys and comments apart, without changing a character.
 * @param {string} line
 */
function colour(line) {
  const [, indent, key, rest, comment] =
    /^([\s-]*)([\w./-]+:(?=\s|$))?([^#]*)(#.*)?$/s.exec(line) || [];
  return h('span', 'line', indent, key && h('span', 'key', key), rest,
    comment && h('span', 'muted', comment), '\n');
}

// Beyond this the text is shown plain, which takes one element and not several a line.
const MOST_COLOURED_LINES = 5000;

/** @param {import('./types.js').Partition} partition @returns {import('./types.js').View} */
export function configurationView(partition) {
  const about = h('div', 'card padded');
  const listing = h('pre', {class: 'card padded yaml', tabindex: 0, 'aria-label': 'queues.yaml'});
  let shown = '';
  return {
    root: h('div', 'stack', about, listing),
    draw() {},
    async load() {
      /** @type {{text: string, checksum: string, revision?: {number: number}}} */
      const {text, checksum, revision} =
        await get(`berth/v1/config?rm=${encodeURIComponent(partition.clusterId)}`);
      update(about, [facts([
        ['Resource manager', partition.clusterId],
        ['Set by', revision ? `an administrator, as revision ${revision.number}` : 'its shim'],
        ['Checksum', h('code', '', checksum)],
      ])]);
      if (text === shown) return;
      shown = text;
      const lines = text.trimEnd().split('\n');
      update(listing, lines.length > MOST_COLOURED_LINES ? [text] : lines.map(colour));
    },
  };
}
