// The details of whatever the parameter `id` names, beside a view.

import {chosenRow, parameter, setParameters} from './address.js';
import {messageOf} from './api.js';
import {h, update} from './dom.js';

/**
 * @param {string} kind What it shows, such as `Node`.
 * @param {(id: string) => Promise<import('./dom.js').Child[]>} describe It may also read `at`.
 */
export function detailPanel(kind, describe) {
  const heading = h('h3');
  const title = h('h2');
  const close = h('button', {type: 'button', 'aria-label': 'Close', title: 'Close (Esc)'}, '✕');
  const body = h('div', 'details');
  const root = h('aside', {class: 'panel card', 'aria-label': kind, tabindex: 0, hidden: ''},
    h('div', 'panel-title', h('div', '', heading, title), close), body);
  close.addEventListener('click', closePanel);
  let shown = '';

  async function load() {
    const asked = shown;
    if (root.hidden) return;
    const content = await describe(parameter('id'))
      .catch((error) => [h('p', 'muted', messageOf(error))]);
    if (asked === shown) update(body, content);
  }

  /** @param {string} [name] Of the kind, where a view shows several. */
  function draw(name = kind) {
    update(heading, [name]);
    if (shown === chosenRow()) return;
    shown = chosenRow();
    root.hidden = !parameter('id');
    update(title, [parameter('id')]);
    update(body, []);
    load();
  }

  return {root, load, draw};
}

export function closePanel() {
  const table = document.querySelector('.table');
  if (table instanceof HTMLElement && document.querySelector('.panel:focus-within')) table.focus();
  setParameters({id: '', at: ''});
}
