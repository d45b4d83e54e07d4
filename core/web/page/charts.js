/* The matrix of steps by satellites, and the plots. */
import {button, make, part, seconds, span, tag} from './parts.js';

/** @typedef {import('./parts.js').View} View */
/** @typedef {import('./parts.js').Reading} Reading */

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
const LINE_COLOURS = ['#2b7de0', '#e07b18', '#1fa06b', '#b04fc4', '#12a3b4', '#9a7b4f', '#d6538c', '#7a8594'];
const PLOT_SECONDS = 300;

/** @param {string} name */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/**
 * Empties the canvas, and gives a pen that works in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function startDrawing(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  pen.fillStyle = colour('quiet');
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
function shortened(pen, text, width) {
  const letters = [...text];
  if (pen.measureText(text).width <= width) return text;
  while (letters.length && pen.measureText(`${letters.join('')}…`).width > width) letters.pop();
  return `${letters.join('')}…`;
}

/** A few satellites run down the side. A fleet runs along the top, where there is room for it. */
export class Matrix {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {(x: number, y: number) => string} */
    this.describe = () => '';
    canvas.addEventListener('mousemove', (event) => {
      part('pointed').textContent = this.describe(event.offsetX, event.offsetY);
    });
    canvas.addEventListener('mouseleave', () => part('pointed').replaceChildren());
    part('legend').append(...VERDICTS.map(({name, mark, loud}) => {
      const swatch = make('span', 'swatch', mark);
      swatch.style.background = `var(--cell-${name})`;
      swatch.style.color = loud ? '#fff' : 'var(--ink)';
      return make('span', '', swatch, name.replace('_', ' '));
    }));
  }

  /** @param {View} view */
  draw({satellites, columns}) {
    const steps = columns.steps.flatMap((label, column) => (label === null ? [] : [{label, column}]));
    if (!steps.length) {
      startDrawing(this.canvas, 24).fillText('No step has ended yet.', 0, 12);
      return;
    }
    const fleet = satellites.length > 24;
    const ids = satellites.map((one) => one.id), labels = steps.map((step) => step.label);
    const [across, down] = fleet ? [ids, labels] : [labels, ids];
    /** @type {(x: number, y: number) => string} */
    const letterAt = (x, y) => satellites[fleet ? x : y].cells[steps[fleet ? y : x].column];

    const left = fleet ? 150 : 90, top = 18;
    const width = Math.min((this.canvas.clientWidth - left) / across.length, 24);
    const height = Math.max(Math.min(400 / down.length, fleet ? 14 : 22), 1);
    const pen = startDrawing(this.canvas, top + height * down.length + 4);
    const everyAcross = Math.ceil(120 / width), everyDown = Math.ceil(12 / height);
    for (let x = 0; x < across.length; x += everyAcross) {
      const room = Math.min(everyAcross * width, this.canvas.clientWidth - left - x * width) - 10;
      if (room < 40) break;
      pen.fillRect(left + x * width, 2, 1, top - 4);
      pen.fillText(shortened(pen, across[x], room), left + x * width + 4, 8);
    }
    for (let y = 0; y < down.length; y += everyDown) {
      pen.fillText(shortened(pen, down[y], left - 8), 0, top + (y + 0.5) * height);
    }
    pen.translate(left, top);
    Matrix.drawCells(pen, letterAt, across.length, down.length, width, height);

    const shared = columns.rows === '1' ? '' : ` (the worst of ${columns.rows} rows)`;
    this.describe = (pointX, pointY) => {
      const x = Math.floor((pointX - left) / width), y = Math.floor((pointY - top) / height);
      if (!(x in across && y in down)) return '';
      const verdict = VERDICTS.find(({letter}) => letter === letterAt(x, y));
      return `${ids[fleet ? x : y]} · ${labels[fleet ? y : x]} · ${verdict?.name ?? 'no result'}${shared}`;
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

/**
 * Round values that enclose a range.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
  const range = high - low > Math.abs(high) * 1e-9 ? high - low : Math.abs(high) / 10 || 1;
  const power = 10 ** Math.floor(Math.log10(range / 3));
  const step = power * ([1, 2, 5].find((size) => size * power >= range / 3) ?? 10);
  const margin = low === high ? 1 : 0;
  const first = Math.floor(low / step) - margin, last = Math.max(Math.ceil(high / step) + margin, first + 1);
  return Array.from({length: Math.min(last - first + 1, 8)}, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

/** One parameter, with a line for each satellite. */
export class Plot {
  /**
   * @param {string} name
   * @param {() => void} remove
   */
  constructor(name, remove) {
    /** @type {Map<string, {last: Reading, points: {at: number, value: ?number, low: number, high: number}[]}>} */
    this.lines = new Map();
    this.canvas = make('canvas', '');
    this.unit = make('span', 'quiet');
    this.readings = make('p', 'readings');
    this.element = make('figure', '', make('figcaption', 'bar', make('bdi', '', name, this.unit),
      button('Remove', '', remove)), this.canvas, this.readings);
  }

  /** @param {Reading} reading */
  add(reading) {
    const at = seconds(reading.at), {value} = reading;
    const points = this.lines.get(reading.satellite)?.points ?? [];
    points.push({at, value, low: reading.low ?? value ?? NaN, high: reading.high ?? value ?? NaN});
    while (points[0].at < at - PLOT_SECONDS) points.shift();
    this.lines.set(reading.satellite, {last: reading, points});
    this.unit.textContent = reading.unit && ` (${reading.unit})`;
  }

  /**
   * @param {number} now
   * @param {string[]} ids the satellites to show
   */
  draw(now, ids) {
    const few = ids.length <= LINE_COLOURS.length;
    const lines = ids.flatMap((id, i) => {
      const line = this.lines.get(id);
      const odd = line?.last.limit === 'alarm' ? 'trouble' : line?.last.limit === 'warning' ? 'warning' : '';
      return line ? [{...line, odd, paint: few ? LINE_COLOURS[i] : odd ? colour(odd) : `${LINE_COLOURS[0]}40`}] : [];
    });
    const listed = few ? lines : lines.filter((line) => line.odd).slice(0, LINE_COLOURS.length);
    this.readings.replaceChildren(...listed.map(({last, odd, paint}) => {
      const swatch = make('span', 'swatch'), age = now - seconds(last.at);
      swatch.style.background = paint;
      return make('span', '', swatch, make('bdi', 'quiet', last.satellite), ' ', make('bdi', '', last.text), ' ',
        odd && tag(odd, last.limit), age > 3 ? tag('quiet', `${span(age)} ago`) : '');
    }));
    this.drawLines(now, lines);
  }

  /**
   * @param {number} now
   * @param {{paint: string, points: {at: number, value: ?number, low: number, high: number}[]}[]} lines
   */
  drawLines(now, lines) {
    const top = 8, bottom = 132, pen = startDrawing(this.canvas, bottom + 20), right = this.canvas.clientWidth;
    let [low, high, start] = [Infinity, -Infinity, now - 10];
    for (const point of lines.flatMap((line) => line.points).filter(({value}) => value !== null)) {
      [low, high, start] = [Math.min(low, point.low), Math.max(high, point.high), Math.min(start, point.at)];
    }
    if (low > high) {
      pen.fillText(lines.length ? 'It has no number to plot.' : 'Waiting for telemetry.', 0, bottom / 2);
      return;
    }
    start = Math.max(start, now - PLOT_SECONDS);
    const marks = ticks(low, high), [least, most] = [marks[0], marks[marks.length - 1]];
    const left = Math.max(...marks.map((mark) => pen.measureText(String(mark)).width)) + 8;
    const toX = (/** @type {number} */ at) => left + Math.max(at - start, 0) / (now - start) * (right - left);
    const toY = (/** @type {number} */ value) => bottom - (value - least) / (most - least) * (bottom - top);
    pen.fillText(`${span(now - start)} ago`, left, bottom + 12);
    pen.textAlign = 'right';
    pen.fillText('now', right, bottom + 12);
    for (const mark of marks) pen.fillText(String(mark), left - 6, toY(mark));
    pen.fillStyle = colour('line');
    for (const mark of marks) pen.fillRect(left, Math.round(toY(mark)), right - left, 1);
    /* Hairlines are many times cheaper to draw, which a fleet needs. */
    pen.lineWidth = lines.length > LINE_COLOURS.length ? 1 / devicePixelRatio : 1.5;
    pen.lineJoin = 'bevel';
    for (const {points, paint} of lines) {
      pen.strokeStyle = paint;
      pen.beginPath();
      points.forEach((point, i) => {
        if (point.value === null) return;
        const x = toX(point.at), y = toY(point.value);
        if (!i || points[i - 1].value === null) pen.moveTo(x - 1, y);
        /* By way of the extremes between two updates, so that a spike is not lost. */
        const before = points[i - 1]?.value ?? point.value;
        if (point.low < Math.min(before, point.value)) pen.lineTo(x, toY(point.low));
        if (point.high > Math.max(before, point.value)) pen.lineTo(x, toY(point.high));
        pen.lineTo(x, y);
      });
      pen.stroke();
    }
  }
}
