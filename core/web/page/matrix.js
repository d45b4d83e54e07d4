/* The matrix of steps by satellites. */
import {_, colour, make, part, startDrawing, word} from './parts.js';

/** @typedef {import('./parts.js').View} View */

/** From best to worst. Each has a mark as well as a colour. */
const VERDICTS = [
  {letter: 'p', name: 'pass', mark: '✓', loud: false},
  {letter: 'j', name: 'unjudged', mark: '○', loud: false},
  {letter: 'u', name: 'unproven', mark: '?', loud: false},
  {letter: 'n', name: 'not_run', mark: '–', loud: false},
  {letter: 's', name: 'skipped', mark: '»', loud: true},
  {letter: 'e', name: 'error', mark: '!', loud: true},
  {letter: 'f', name: 'fail', mark: '✕', loud: true},
];
const LEAN = Math.PI / 3.5;

/**
 * Makes names fit. Each keeps the place where it first differs from the name that is most like it.
 * @param {string[]} names
 * @param {(text: string) => boolean} fits
 */
export function shortened(names, fits) {
  const sorted = [...new Set(names)].sort().map((name) => [...name]);
  const short = new Map(sorted.map((letters, i) => {
    const name = letters.join('');
    if (fits(name)) return [name, name];
    const differences = [sorted[i - 1], sorted[i + 1]]
      .map((other) => letters.findIndex((letter, n) => letter !== other?.[n]));
    const telling = differences.includes(-1) ? letters.length - 1 : Math.max(...differences);
    /** @param {number} size */
    const cut = (size) => {
      const end = Math.min(Math.max(telling + 4, size), letters.length);
      const head = end > size ? Math.floor(size / 3) : size;
      const tail = end > size ? `…${letters.slice(end - size + head, end).join('')}` : '';
      return `${letters.slice(0, head).join('')}${tail}${end < letters.length ? '…' : ''}`;
    };
    let size = Math.min(letters.length - 1, 60);
    while (size > 6 && !fits(cut(size))) size--;
    return [name, cut(size)];
  }));
  return names.map((name) => short.get(name) ?? name);
}

/** A few satellites run down the side. A fleet runs along the top, where there is room for it. */
export class Matrix {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.drawn = '';
    /** @type {(x: number, y: number) => string} */
    this.describe = () => '';
    for (const kind of /** @type {const} */ (['mousemove', 'click'])) {
      canvas.addEventListener(kind, (event) => {
        part('pointed').textContent = this.describe(event.offsetX, event.offsetY);
      });
    }
  }

  static showLegend() {
    part('legend').replaceChildren(...VERDICTS.map(({name, mark, loud}) => {
      const swatch = make('span', 'swatch', mark);
      swatch.style.background = `var(--cell-${name})`;
      swatch.style.color = loud ? '#fff' : 'var(--ink)';
      return make('span', '', swatch, word(name));
    }));
  }

  /** @param {View} view */
  draw({satellites: all, columns}) {
    const satellites = all.filter((one) => !one.equipment), room = this.canvas.clientWidth;
    const drawn = JSON.stringify([satellites.map((one) => one.cells), columns, room, colour('ink')]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    const steps = columns.steps.flatMap((label, column) => (label === null ? [] : [{label, column}]));
    if (!steps.length) {
      startDrawing(this.canvas, 24).fillText(_("No step has ended yet."), 0, 12);
      return;
    }
    const fleet = satellites.length > 24;
    const ids = satellites.map((one) => one.id), labels = steps.map((step) => step.label);
    const [across, down] = fleet ? [ids, labels] : [labels, ids];
    /** @type {(x: number, y: number) => string} */
    const letterAt = (x, y) => satellites[fleet ? x : y].cells[steps[fleet ? y : x].column];

    let pen = startDrawing(this.canvas, 0);
    /** @type {(names: string[], most: number) => [string[], number]} */
    const fitted = (names, most) => {
      const short = shortened(names, (text) => pen.measureText(text).width <= most);
      return [short, Math.ceil(Math.max(...short.map((text) => pen.measureText(text).width))) + 8];
    };
    const [downNames, left] = fitted(down, Math.min(room * 0.36, 260));
    /* The names along the top lean to the right, so that each column can have its own. */
    const [acrossNames, length] = fitted(across, Math.min(room * 0.3, 150));
    const top = Math.ceil(length * Math.sin(LEAN)) + 6;
    const width = Math.min((room - left - length * Math.cos(LEAN)) / across.length, 24);
    const height = Math.max(Math.min(400 / down.length, fleet ? 14 : 22), 1);
    pen = startDrawing(this.canvas, top + height * down.length + 4);
    for (let x = 0; x < across.length; x += Math.ceil(13 / width)) {
      pen.save();
      pen.translate(left + (x + 0.5) * width, top - 4);
      pen.rotate(-LEAN);
      pen.fillText(acrossNames[x], 0, 0);
      pen.restore();
    }
    for (let y = 0; y < down.length; y += Math.ceil(12 / height)) {
      pen.fillText(downNames[y], 0, top + (y + 0.5) * height);
    }
    pen.translate(left, top);
    Matrix.drawCells(pen, letterAt, across.length, down.length, width, height);

    const shared = columns.rows === '1' ? '' : ` ${_("(the worst of {0} rows)", columns.rows)}`;
    this.describe = (pointX, pointY) => {
      const x = Math.floor((pointX - left) / width), y = Math.floor((pointY - top) / height);
      if (!(x in across && y in down)) return '';
      const verdict = VERDICTS.find(({letter}) => letter === letterAt(x, y));
      const result = verdict ? word(verdict.name) : _("no result");
      return `${ids[fleet ? x : y]} · ${labels[fleet ? y : x]} · ${result}${shared}`;
    };
  }

  /**
   * The worst are drawn last, and never too small to see.
   * @param {CanvasRenderingContext2D} pen
   * @param {(x: number, y: number) => string} letterAt
   * @param {number} across
   * @param {number} down
   * @param {number} width
   * @param {number} height
   */
  static drawCells(pen, letterAt, across, down, width, height) {
    pen.fillStyle = colour('cell-none');
    pen.fillRect(0, 0, across * width - 1, down * height - 1);
    pen.textAlign = 'center';
    /** @type {(index: number, size: number, least: number) => [number, number]} */
    const extent = (index, size, least) => {
      const start = Math.round(index * size);
      return [start, Math.max(Math.round((index + 1) * size) - start - (size >= 6 ? 1 : 0), least)];
    };
    for (const {letter, name, mark, loud} of VERDICTS) {
      const paint = colour(`cell-${name}`), ink = loud ? '#fff' : colour('ink');
      for (let y = 0; y < down; y++) {
        const [cellY, cellHeight] = extent(y, height, loud ? 3 : 1);
        for (let x = 0; x < across; x++) {
          if (letterAt(x, y) !== letter) continue;
          const [cellX, cellWidth] = extent(x, width, loud ? 3 : 1);
          pen.fillStyle = paint;
          pen.fillRect(cellX, cellY, cellWidth, cellHeight);
          if (Math.min(width, height) < 12) continue;
          pen.fillStyle = ink;
          pen.fillText(mark, cellX + cellWidth / 2, cellY + cellHeight / 2 + 1);
        }
      }
    }
  }
}
