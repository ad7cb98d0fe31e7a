// A table that has elements only for the rows in sight. It is one stop for the Tab key.

import {chosenRow, parameter, setParameters} from './address.js';
import {h, targetOf, update} from './dom.js';
import {compareNames} from './format.js';

const SPARE_ROWS = 4;
const FILTERS = ['q', 'sort', 'state', 'queue', 'kind', 'group', 'days'];

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width A CSS grid track.
 * @property {(row: Row) => import('./dom.js').Child} cell
 * @property {(row: Row) => string | number | undefined} [order] Texts rise and numbers fall. Rows
 *   without a value come last, in either direction.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {number} rowHeight In pixels.
 * @property {(row: Row) => string} key Choosing a row puts this in the parameter `id`.
 * @property {(row: Row) => string} [at] And this in `at`, where a key may be used twice.
 * @property {string} [role]
 * @property {(row: Row) => Record<string, string | number | boolean>} [attributes]
 */

/** @param {string | number} a @param {string | number} b */
const compare = (a, b) => typeof a === 'string' ? compareNames(a, String(b)) : Number(b) - a;

/**
 * Sorts by the column that the parameter `sort` names. A leading `-` reverses the order.
 * @template Row
 * @param {Row[]} rows @param {Column<Row>[]} columns
 */
function sorted(rows, columns) {
  const sort = parameter('sort');
  const column = columns.find(({title}) => sort === title || sort === `-${title}`);
  if (!column || !column.order) return rows;
  const {order} = column;
  const sign = sort === column.title ? 1 : -1;
  return rows.map((row) => ({row, value: order(row)}))
    .sort(({value: a}, {value: b}) => a === undefined || b === undefined ?
      Number(a === undefined) - Number(b === undefined) : sign * compare(a, b))
    .map(({row}) => row);
}

/** @template Row @param {Column<Row>} column */
function heading({title, order}) {
  if (!order) return h('div', {role: 'columnheader'}, title);
  const sort = parameter('sort');
  const arrow = sort === title ? ' ↓' : sort === `-${title}` ? ' ↑' : '';
  return h('div', {role: 'columnheader', 'aria-sort': arrow ? 'other' : 'none'},
    h('button', {type: 'button', 'data-sort': sort === title ? `-${title}` : title}, title, arrow));
}

/** @template Row */
export class Table {
  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Column<Row>[]} */
    this.columns = [];
    /** The index of the row that the keyboard is on. */
    this.cursor = 0;
    /** The filters and the order that the rows were last shown with. */
    this.choice = '';
    /** The chosen row that was last brought into sight. */
    this.revealed = '';
    this.head = h('div', {class: 'row head', role: 'row', 'aria-rowindex': 1});
    this.body = h('div', {class: 'rows', role: 'rowgroup'});
    this.note = h('p', 'empty', 'Loading…');
    this.root = h('div',
      {class: 'table card', role: options.role || 'grid', 'aria-label': options.label, tabindex: 0},
      this.head, this.body, this.note);
    this.root.style.setProperty('--row', `${options.rowHeight}px`);
    this.root.addEventListener('scroll', () => this.paint());
    this.root.addEventListener('click', (event) => this.onClick(event));
    this.root.addEventListener('keydown', (event) => this.onKey(event));
    new ResizeObserver(() => this.paint()).observe(this.root);
  }

  /** @param {Column<Row>[]} columns @param {Row[]} rows @param {string} ifEmpty */
  show(columns, rows, ifEmpty) {
    const {key, at, rowHeight} = this.options;
    const before = this.rows;
    const {scrollTop} = this.root;
    this.columns = columns;
    this.rows = sorted(rows, columns);
    /**
     * Where the row that was at `index` is now, or -1.
     * @param {number} index
     */
    const follow = (index) => {
      const old = before[index];
      return old ? this.indexOf(key(old), at?.(old)) : -1;
    };
    this.cursor = Math.max(follow(this.cursor), 0);
    this.root.style.setProperty('--columns', columns.map(({width}) => width).join(' '));
    this.root.setAttribute('aria-rowcount', String(rows.length + 1));
    this.body.style.height = `${rows.length * rowHeight}px`;
    update(this.head, columns.map(heading));
    update(this.note, [rows.length === 0 && ifEmpty]);

    // Rows that arrive above must not push away what is being read. A new choice starts at the top.
    const choice = FILTERS.map(parameter).join('\n');
    const top = Math.floor(scrollTop / rowHeight);
    if (choice !== this.choice) {
      this.root.scrollTop = this.cursor = 0;
    } else if (scrollTop > 0 && follow(top) >= 0) {
      this.root.scrollTop = scrollTop + (follow(top) - top) * rowHeight;
    }
    this.choice = choice;
    this.reveal();
    this.paint();
  }

  /** @param {string} id @param {string} [moment] @returns {number} -1 if there is no such row. */
  indexOf(id, moment) {
    const {key, at} = this.options;
    return this.rows.findIndex((row) => key(row) === id && (!moment || at?.(row) === moment));
  }

  /** The `at` of an event's link is not that of a row. */
  chosenIndex() {
    if (!parameter('id')) return -1;
    const exact = this.indexOf(parameter('id'), parameter('at'));
    return exact >= 0 ? exact : this.indexOf(parameter('id'));
  }

  /** Scrolls to a row that a link has chosen, once. */
  reveal() {
    const index = this.chosenIndex();
    if (this.revealed === chosenRow() || (index < 0 && parameter('id'))) return;
    this.revealed = chosenRow();
    if (index < 0) return;
    const {scrollTop} = this.root;
    const wasOnIt = this.cursor === index;
    this.moveTo(index);
    // At the bottom, a phone's panel would cover it.
    if (!wasOnIt && this.root.scrollTop !== scrollTop) {
      this.root.scrollTop = index * this.options.rowHeight;
    }
  }

  paint() {
    const {rowHeight, attributes = () => ({})} = this.options;
    const first = Math.max(Math.floor(this.root.scrollTop / rowHeight) - SPARE_ROWS, 0);
    const end = first + Math.ceil(this.root.clientHeight / rowHeight) + 2 * SPARE_ROWS;
    const chosen = this.chosenIndex();
    this.body.style.paddingTop = `${Math.min(first, this.rows.length) * rowHeight}px`;
    update(this.body, this.rows.slice(first, end).map((row, offset) => h('div', {
      id: `row-${first + offset}`,
      class: first + offset === this.cursor ? 'row cursor' : 'row',
      role: 'row',
      'aria-rowindex': first + offset + 2,
      'aria-selected': first + offset === chosen,
      ...attributes(row),
    }, ...this.columns.map(({cell}) => {
      const content = cell(row);
      const title = typeof content === 'string' ? content : '';
      return h('div', {role: 'gridcell', title}, content);
    }))));
    this.root.setAttribute('aria-activedescendant', `row-${this.cursor}`);
  }

  /** @param {number} index */
  moveTo(index) {
    const {rowHeight} = this.options;
    this.cursor = Math.max(Math.min(index, this.rows.length - 1), 0);
    const top = this.cursor * rowHeight;
    const least = top + rowHeight + this.head.offsetHeight - this.root.clientHeight;
    this.root.scrollTop = Math.min(Math.max(this.root.scrollTop, least), top);
    this.paint();
  }

  choose() {
    const row = this.rows[this.cursor];
    if (row) setParameters({id: this.options.key(row), at: this.options.at?.(row) || ''});
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const sort = targetOf(event, '[data-sort]');
    const row = targetOf(event, '.rows .row');
    if (sort) {
      setParameters({sort: sort.dataset.sort || ''});
    } else if (row && !targetOf(event, '.twisty')) {
      this.cursor = Number(row.getAttribute('aria-rowindex')) - 2;
      this.choose();
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.target !== this.root) return;
    const page = Math.max(Math.floor(this.root.clientHeight / this.options.rowHeight) - 2, 1);
    const step = new Map([['ArrowDown', 1], ['ArrowUp', -1], ['PageDown', page], ['PageUp', -page],
      ['End', Infinity], ['Home', -Infinity], ['Enter', 0]]).get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    this.moveTo(this.cursor + step);
    if (step === 0 || parameter('id')) this.choose();
  }
}
