// A square for each node, on one canvas.

import {h} from './dom.js';

/**
 * @typedef {object} Cell
 * @property {string} id
 * @property {number} load From 0 to 1, or above if overcommitted.
 * @property {boolean} closed
 */

const WANTED_HEIGHT = 190;
const LEAST_SIDE = 6;
const MOST_SIDE = 28;

/** The colours are `--heat-0` to `--heat-6`, and each has a name here. */
export const BANDS = ['idle', 'to 20%', 'to 40%', 'to 60%', 'to 80%', 'to 100%', 'over'];

/** @param {number} load */
export const bandOf = (load) => Math.min(Math.ceil(load * 5), BANDS.length - 1);

export class HeatMap {
  /** @param {(id: string) => void} choose @param {(index: number) => string} describe */
  constructor(choose, describe) {
    /** @type {Cell[]} */
    this.cells = [];
    this.chosen = '';
    this.side = MOST_SIDE;
    this.perRow = 1;
    this.canvas = h('canvas', {
      tabindex: 0, role: 'application', 'aria-label': 'Heat map. The arrow keys choose a node.',
    });
    this.caption = h('p', {class: 'caption muted', 'aria-live': 'polite'});
    this.root = h('div', 'heat-map', this.canvas, this.caption);

    this.canvas.addEventListener('mousemove', (event) => {
      const index = this.indexAt(event);
      this.caption.textContent = index < 0 ? '' : describe(index);
    });
    this.canvas.addEventListener('mouseleave', () => this.caption.replaceChildren());
    this.canvas.addEventListener('click', (event) => {
      const index = this.indexAt(event);
      if (index >= 0) choose(this.cells[index].id);
    });
    this.canvas.addEventListener('keydown', (event) => {
      const step = new Map([['ArrowRight', 1], ['ArrowLeft', -1], ['ArrowDown', this.perRow],
        ['ArrowUp', -this.perRow]]).get(event.key);
      if (step === undefined || event.altKey) return;
      event.preventDefault();
      const from = this.cells.findIndex(({id}) => id === this.chosen);
      const index = from < 0 ? 0 : from + step;
      if (!this.cells[index]) return;
      this.caption.textContent = describe(index);
      choose(this.cells[index].id);
    });
    // Painting changes the height, which an observer may not do within its own frame.
    new ResizeObserver(() => requestAnimationFrame(() => this.paint())).observe(this.root);
  }

  /** @param {MouseEvent} event @returns {number} -1 outside the cells. */
  indexAt({offsetX, offsetY}) {
    const column = Math.floor(offsetX / this.side);
    const index = Math.floor(offsetY / this.side) * this.perRow + column;
    return column < this.perRow && index < this.cells.length ? index : -1;
  }

  /** @param {Cell[]} cells @param {string} chosen */
  show(cells, chosen) {
    this.cells = cells;
    this.chosen = chosen;
    this.paint();
  }

  paint() {
    const {canvas, cells} = this;
    const width = this.root.clientWidth;
    const context = canvas.getContext('2d');
    if (width === 0 || !context) return;
    const fitting = Math.floor(Math.sqrt(width * WANTED_HEIGHT / cells.length));
    const side = this.side = Math.max(Math.min(fitting, MOST_SIDE), LEAST_SIDE);
    this.perRow = Math.max(Math.floor(width / side), 1);
    const height = Math.ceil(cells.length / this.perRow) * side;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.height = `${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);

    const style = getComputedStyle(canvas);
    const colours = BANDS.map((_, band) => style.getPropertyValue(`--heat-${band}`));
    const size = side - Math.ceil(side / 14);
    context.strokeStyle = style.getPropertyValue('--text');
    cells.forEach(({id, load, closed}, index) => {
      const x = index % this.perRow * side;
      const y = Math.floor(index / this.perRow) * side;
      context.fillStyle = colours[bandOf(load)];
      context.fillRect(x, y, size, size);
      if (closed) {
        context.lineWidth = 1;
        context.beginPath();
        context.moveTo(x, y + size);
        context.lineTo(x + size, y);
        context.stroke();
      }
      if (id === this.chosen) {
        context.lineWidth = 2;
        context.strokeRect(x + 1, y + 1, size - 2, size - 2);
      }
    });
  }
}
