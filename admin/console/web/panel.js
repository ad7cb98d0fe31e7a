// The details of whatever the parameter `id` names, beside a view.

import {parameter, setParameters} from './address.js';
import {messageOf} from './api.js';
import {h, update} from './dom.js';

/**
 * @param {string} kind What it shows, such as `Node`.
 * @param {(id: string) => Promise<import('./dom.js').Child[]>} describe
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
    const id = shown;
    if (!id) return;
    const content = await describe(id).catch((error) => [h('p', 'muted', messageOf(error))]);
    if (id === shown) update(body, content);
  }

  /** @param {string} [name] Of the kind, where a view shows several. */
  function draw(name = kind) {
    update(heading, [name]);
    if (shown === parameter('id')) return;
    shown = parameter('id');
    root.hidden = !shown;
    update(title, [shown]);
    update(body, []);
    load();
  }

  return {root, load, draw};
}

export function closePanel() {
  const table = document.querySelector('.table');
  if (table instanceof HTMLElement && document.querySelector('.panel:focus-within')) table.focus();
  setParameters({id: ''});
}
