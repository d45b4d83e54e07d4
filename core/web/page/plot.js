/* The plot of one parameter, with a line for each satellite. */
import {_, button, colour, make, seconds, setText, span, startDrawing, timeOfDay, word} from './parts.js';
import {Series, extremes} from './series.js';

/** @typedef {import('./parts.js').Reading} Reading */
/** @typedef {import('./series.js').Point} Point */
/** @typedef {{id: string, paint: string, points: Point[]}} Line */

const COLOURS = ['#2b7de0', '#e07b18', '#1fa06b', '#b04fc4', '#12a3b4', '#9a7b4f', '#d6538c', '#7a8594'];
const TOP = 20, BOTTOM = 170;
/* The cursor takes in this many pixels to each side, so that it need not hit a spike exactly. */
const REACH = 4;
const MOST_POINTS = 200000;

/** @param {number} index */
const paintOf = (index) => COLOURS[index] ?? `hsl(${index * 137.5} 62% ${42 + index % 3 * 9}%)`;

/** @param {number} value */
const written = (value) =>
  (Number.isFinite(value) ? String(Number(value.toPrecision(Math.abs(value) < 1e6 ? 7 : 15))) : '');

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

export class Plot {
  /**
   * @param {string} name
   * @param {{remove: () => void, zoom: (start: number, end: number) => void, redraw: () => void}} owner
   */
  constructor(name, {remove, zoom, redraw}) {
    /** @type {Map<string, Series>} */
    this.series = new Map();
    /** @type {Map<string, HTMLTableRowElement>} */
    this.rows = new Map();
    /** @type {?{x: number, y: number}} */
    this.cursor = null;
    /** @type {?number} where a drag began */
    this.anchor = null;
    this.chosen = '';
    this.missing = false;
    this.redraw = redraw;
    /** @type {(x: number) => number} */
    this.toTime = () => NaN;
    this.canvas = make('canvas', '');
    this.unit = make('span', 'quiet');
    this.remark = make('p', 'quiet');
    this.when = make('th', '');
    this.legend = make('tbody', '');
    const headings = make('tr', '', make('th', ''), this.when,
      make('th', 'number', _("Lowest")), make('th', 'number', _("Highest")));
    this.element = make('figure', '',
      make('figcaption', 'bar', make('bdi', '', name, this.unit), button(_("Remove"), '', remove)),
      this.canvas, this.remark,
      make('div', 'readings scroll', make('table', '', make('thead', '', headings), this.legend)));
    this.followPointer(zoom);
  }

  /** @param {(start: number, end: number) => void} zoom */
  followPointer(zoom) {
    /**
     * @type {(kind: `pointer${'down' | 'move' | 'up' | 'leave' | 'cancel'}`,
     *     act: (event: PointerEvent) => void) => void}
     */
    const on = (kind, act) => this.canvas.addEventListener(kind, (event) => {
      this.cursor = {x: event.offsetX, y: event.offsetY};
      act(event);
      this.redraw();
    });
    on('pointermove', () => {});
    on('pointerdown', (event) => {
      this.anchor = event.offsetX;
      this.canvas.setPointerCapture(event.pointerId);
    });
    on('pointerup', ({offsetX: x}) => {
      const from = this.anchor ?? x, [start, end] = [Math.min(from, x), Math.max(from, x)].map(this.toTime);
      this.anchor = null;
      if (Math.abs(x - from) > 2 * REACH && end - start > 0.001) zoom(start, end);
    });
    on('pointercancel', () => this.cursor = this.anchor = null);
    /* A finger has to leave before the values can be read. */
    on('pointerleave', (event) => event.pointerType === 'touch' || (this.cursor = null));
  }

  /**
   * @param {string} id
   * @param {string} unit
   */
  seriesOf(id, unit) {
    const series = this.series.get(id) ?? new Series();
    this.series.set(id, series);
    setText(this.unit, unit && ` (${unit})`);
    return series;
  }

  /** @param {Reading} reading */
  add({satellite, unit, limit, at, value, low, high, text}) {
    const series = this.seriesOf(satellite, unit);
    series.limit = limit;
    series.add({from: seconds(at), at: seconds(at), value, low: low ?? value, high: high ?? value, text},
      Math.min(Math.max(MOST_POINTS / this.series.size, 120), 6000));
  }

  /**
   * @param {[number, number]} range
   * @param {number} now
   * @param {string[]} ids all satellites
   * @param {string} only one of them, or none
   */
  draw([start, end], now, ids, only) {
    const lines = ids.filter((id) => this.series.has(id)).map((id, i) => ({id, paint: paintOf(i)}))
      .filter(({id}) => !only || id === only)
      .map((line) => ({...line, points: this.series.get(line.id)?.within(start, end) ?? []}));
    const pen = startDrawing(this.canvas, BOTTOM + 20), right = this.canvas.clientWidth - 1;
    const [low, high] = extremes(lines.flatMap((line) => line.points));
    const marks = low <= high ? ticks(low, high) : [], [least, most] = [marks[0], marks[marks.length - 1]];
    const left = Math.max(0, ...marks.map((mark) => pen.measureText(String(mark)).width)) + 8;
    /** @param {number} at */
    const toX = (at) => left + Math.min(Math.max((at - start) / (end - start), 0), 1) * (right - left);
    /** @param {number} value */
    const toY = (value) => BOTTOM - (value - least) / (most - least) * (BOTTOM - TOP);
    this.toTime = (x) => start + Math.min(Math.max((x - left) / (right - left), 0), 1) * (end - start);

    const {cursor} = this, [from, to] = [-REACH, REACH].map((by) => this.toTime((cursor?.x ?? 0) + by));
    const shown = cursor ? lines.map((line) => ({...line, points: Plot.near(line.points, from, to)})) : lines;
    const nearest = cursor && Plot.nearest(shown, cursor.y, toY);
    this.showLegend(shown, now, nearest?.id ?? this.chosen);
    if (!marks.length) {
      const why = !lines.length ? _("Waiting for telemetry.")
        : lines.some((line) => line.points.length) ? _("It has no number to plot.") : _("No values in this time.");
      const missing = only ? _("{0} has no such parameter.", only) : _("This run has no such parameter.");
      pen.fillText(this.missing ? missing : why, 0, BOTTOM / 2);
      return;
    }
    Plot.drawAxes(pen, marks, [start, end], toX, toY);
    Plot.drawLines(pen, lines, this.chosen, toX, toY);
    if (!cursor) return;
    pen.fillStyle = colour('ink');
    pen.textAlign = 'left';
    pen.fillRect(cursor.x, TOP, 1, BOTTOM - TOP);
    if (nearest) pen.fillText(`${nearest.id}: ${nearest.text}`, left, 7);
    pen.globalAlpha = 0.15;
    if (this.anchor !== null) pen.fillRect(this.anchor, TOP, cursor.x - this.anchor, BOTTOM - TOP);
  }

  /**
   * The points under the cursor; between two that are joined, the earlier.
   * @param {Point[]} points
   * @param {number} from
   * @param {number} to
   */
  static near(points, from, to) {
    const under = points.filter((point) => point.at >= from && point.from <= to);
    const next = points.findIndex((point) => point.from > to);
    return under.length || next < 1 || points[next].broken ? under : [points[next - 1]];
  }

  /**
   * @param {Line[]} lines with the points under the cursor
   * @param {number} y
   * @param {(value: number) => number} toY
   */
  static nearest(lines, y, toY) {
    let best = null;
    for (const {id, points} of lines) {
      for (const point of points) {
        for (const value of [point.value, point.low, point.high]) {
          const distance = value === null ? NaN : Math.abs(toY(value) - y);
          if (value === null || (best && distance >= best.distance)) continue;
          best = {id, distance, text: value === point.value && point.text ? point.text : written(value)};
        }
      }
    }
    return best;
  }

  /**
   * @param {Line[]} lines
   * @param {number} now
   * @param {string} marked
   */
  showLegend(lines, now, marked) {
    const at = this.cursor && this.toTime(this.cursor.x);
    setText(this.when, at ? _("At {0}", `${timeOfDay(at)}.${Math.floor(at % 1 * 10)}`) : _("Last"));
    const rows = lines.map(({id, paint, points}) => {
      const row = this.rows.get(id) ?? this.addRow(id), series = this.series.get(id), last = points.at(-1);
      const current = !this.cursor && last && last.at === series?.live.at(-1)?.at;
      const limit = current && ['warning', 'alarm'].includes(series.limit) ? series.limit : '';
      const age = current && now - last.at > 3 ? _("{0} ago", span(now - last.at)) : '';
      const value = last ? last.text || written(last.value ?? NaN) : _("no data");
      [[value, word(limit), age].filter(Boolean).join(', '), ...extremes(points).map(written)]
        .forEach((text, i) => setText(row.cells[i + 1], text));
      row.cells[1].className = limit === 'alarm' ? 'trouble' : limit;
      row.style.setProperty('--paint', paint);
      row.classList.toggle('selected', id === marked);
      return row;
    });
    if (rows.length !== this.legend.rows.length || rows.some((row, i) => row !== this.legend.rows[i])) {
      this.legend.replaceChildren(...rows);
    }
  }

  /** @param {string} id */
  addRow(id) {
    const row = make('tr', '', make('td', '', make('span', 'swatch'), make('bdi', '', id)),
      make('td', ''), make('td', 'number'), make('td', 'number'));
    row.addEventListener('click', () => {
      this.chosen = this.chosen === id ? '' : id;
      this.redraw();
    });
    this.rows.set(id, row);
    return row;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} marks
   * @param {[number, number]} range
   * @param {(at: number) => number} toX
   * @param {(value: number) => number} toY
   */
  static drawAxes(pen, marks, [start, end], toX, toY) {
    const [left, right] = [toX(start), toX(end)];
    /** @param {number} at */
    const named = (at) =>
      `${end - start > 43200 ? new Date(at * 1000).toLocaleDateString('en-CA') : ''} ${timeOfDay(at)}`.trim();
    pen.fillText(named(start), left, BOTTOM + 12);
    pen.textAlign = 'center';
    pen.fillText(`← ${span(end - start)} →`, (left + right) / 2, BOTTOM + 12);
    pen.textAlign = 'right';
    pen.fillText(named(end), right, BOTTOM + 12);
    for (const mark of marks) pen.fillText(String(mark), left - 6, toY(mark));
    pen.fillStyle = colour('line');
    for (const mark of marks) pen.fillRect(left, Math.round(toY(mark)), right - left, 1);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Line[]} lines
   * @param {string} marked
   * @param {(at: number) => number} toX
   * @param {(value: number) => number} toY
   */
  static drawLines(pen, lines, marked, toX, toY) {
    const many = lines.length > COLOURS.length, singled = lines.some(({id}) => id === marked);
    pen.lineJoin = 'bevel';
    for (const {id, points, paint} of lines) {
      /* Hairlines are many times cheaper to draw, which a fleet needs. */
      pen.lineWidth = id === marked ? 2.2 : many ? 1 / devicePixelRatio : 1.5;
      pen.globalAlpha = singled && id !== marked ? 0.35 : 1;
      pen.strokeStyle = paint;
      pen.beginPath();
      points.forEach(({from, at, value, low, high, broken}, i) => {
        if (low === null || high === null) return;
        const x = toX(at), last = value ?? high, before = (broken ? null : points[i - 1]?.value) ?? null;
        if (before === null) pen.moveTo(toX(from) - 2, toY(last));
        /* By way of the extremes, so that a spike is not lost. */
        if (low < Math.min(before ?? last, last)) pen.lineTo(x, toY(low));
        if (high > Math.max(before ?? last, last)) pen.lineTo(x, toY(high));
        pen.lineTo(x, toY(last));
      });
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }
}
