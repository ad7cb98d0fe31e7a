// Follows the events that match a query, among all that the server still has.

import {get} from './api.js';
import {eventWords} from './event_words.js';

/** @typedef {ReturnType<typeof eventWords>} Event */

const MOST_EVENTS = 5000;
const NOTHING = {query: '', instance: '', next: 0, events: /** @type {Event[]} */ ([])};

/**
 * It polls, since the server drops a stream's reader that falls behind. A repeated query reads
 * only what is new, and keeps what the server has since forgotten.
 * @returns {(values: Record<string, string>) => Promise<Event[]>} Newest first.
 */
export function eventSearch() {
  let last = NOTHING;
  /** @param {Record<string, string>} values @returns {Promise<Event[]>} */
  async function search(values) {
    const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
    const known = last.query === query ? last : NOTHING;
    /** @type {{instance: string, next: number, events: import('./types.js').EventRecord[]}} */
    const page = await get(`berth/v1/events?start=${known.next}&count=${MOST_EVENTS}&${query}`);
    if (known !== NOTHING && known.instance !== page.instance) {
      last = NOTHING;
      return search(values);
    }
    const events = [...page.events.map(eventWords), ...known.events].slice(0, MOST_EVENTS);
    last = {...page, query, events};
    return events;
  }
  return search;
}
