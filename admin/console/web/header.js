// The controls that belong to no view: theme, token and shortcuts.

import {parameter} from './address.js';
import {hasToken, setToken} from './api.js';
import {byId, targetOf} from './dom.js';
import {closePanel} from './panel.js';

const THEME_KEY = 'berth.theme';

/**
 * Follows the system until the user chooses otherwise.
 * @param {() => void} changed
 */
export function setUpTheme(changed) {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const system = () => dark.matches ? 'dark' : 'light';
  const {dataset} = document.documentElement;
  const apply = () => {
    dataset.theme = localStorage.getItem(THEME_KEY) || system();
    changed();
  };
  dark.addEventListener('change', apply);
  byId('theme').addEventListener('click', () => {
    const theme = dataset.theme === 'dark' ? 'light' : 'dark';
    if (theme === system()) localStorage.removeItem(THEME_KEY);
    else localStorage.setItem(THEME_KEY, theme);
    apply();
  });
  apply();
}

/** @param {() => void} given @returns {(refusal: string) => void} Asks for a token. */
export function setUpSignIn(given) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('sign-in'));
  const input = /** @type {HTMLInputElement} */ (byId('token'));
  dialog.addEventListener('submit', (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    input.value = '';
    dialog.close();
    given();
  });
  return (refusal) => {
    byId('refusal').textContent = hasToken() ? `The server refused that token: ${refusal}.` : '';
    if (!dialog.open) dialog.showModal();
  };
}

/** @param {string} selector */
function focus(selector) {
  const element = document.querySelector(selector);
  if (element instanceof HTMLElement) element.focus();
}

export function setUpShortcuts() {
  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || targetOf(event, 'dialog, select')) return;
    const tab = byId('tabs').children[Number(event.key) - 1];
    if (event.key === 'Escape' && parameter('id')) {
      closePanel();
    } else if (targetOf(event, 'input')) {
      if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
      focus('.table');
    } else if (event.key === '/') {
      focus('input[type=search]');
    } else if (tab instanceof HTMLElement) {
      tab.click();
    } else {
      return;
    }
    event.preventDefault();
  });
}
