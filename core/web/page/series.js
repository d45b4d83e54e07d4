/* One satellite's values of one parameter: the past as the run sends it, and what has come since. */

/**
 * A point stands for the values from `from` to `at`, in seconds. `value` and `text` are the last of them.
 * @typedef {{from: number, at: number, value: ?number, low: ?number, high: ?number, text: string,
 *     broken?: boolean}} Point
 * @typedef {[number, ?number]} Sample milliseconds and a value, or null for a break
 */

/**
 * Adds a point. It is not joined to the one before if the time between them is much longer than is usual.
 * @param {Point[]} points
 * @param {number[]} gaps the last few
 * @param {Point} point
 * @param {number} least a gap that is never a break
 */
function extend(points, gaps, point, least) {
  const last = points.at(-1);
  points.push(point);
  if (!last) return;
  const gap = point.from - last.at, usual = gaps.length < 3 ? 1 : [...gaps].sort((a, b) => a - b)[gaps.length >> 1];
  point.broken ||= gap > Math.max(3 * usual, least) || last.value === null;
  if (gaps.push(gap) > 9) gaps.shift();
}

/**
 * @param {Point[]} points
 * @returns {[number, number]} an empty range if none is a number
 */
export function extremes(points) {
  let [low, high] = [Infinity, -Infinity];
  for (const point of points) {
    low = Math.min(low, point.low ?? Infinity);
    high = Math.max(high, point.high ?? -Infinity);
  }
  return [low, high];
}

export class Series {
  constructor() {
    /** @type {Point[]} */
    this.past = [];
    /** @type {Point[]} */
    this.live = [];
    /** @type {number[]} */
    this.gaps = [];
    this.limit = '';
  }

  /**
   * @param {Sample[]} samples
   * @param {Record<string, string>} labels
   * @param {number} slice in seconds; the run sends only a few samples of each
   */
  setPast(samples, labels, slice) {
    /** @type {number[]} */
    const gaps = [];
    this.past = [];
    for (const [ms, value] of samples) {
      const point = {from: ms / 1000, at: ms / 1000, value, low: value, high: value, text: labels[String(value)] ?? ''};
      extend(this.past, gaps, point, Math.max(3 * slice, 0.5));
    }
  }

  /**
   * @param {Point} point
   * @param {number} most points to keep
   */
  add(point, most) {
    if (point.at <= (this.live.at(-1)?.at ?? 0)) return;
    extend(this.live, this.gaps, point, 1.5);
    if (this.live.length > most) this.thin(most);
  }

  /**
   * Joins neighbours. It keeps the extremes, and the breaks that are long enough to see.
   * @param {number} most
   */
  thin(most) {
    const recent = this.live.splice(-Math.floor(most / 3));
    const length = (recent[0].at - this.live[0].from) / (most / 6);
    /** @type {Point[]} */
    const joined = [];
    for (const point of this.live) {
      const last = joined.at(-1);
      if (!last || point.at - last.from > length) {
        joined.push(point);
        continue;
      }
      const [low, high] = extremes([last, point]).map((value) => (Number.isFinite(value) ? value : null));
      joined[joined.length - 1] = {...point, from: last.from, broken: last.broken, low, high};
    }
    this.live = [...joined, ...recent];
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  within(start, end) {
    const last = this.past.at(-1), newer = this.live.filter((point) => point.at > (last?.at ?? 0));
    if (last && newer.length && newer[0] === this.live[0]) {
      const usual = this.past.length > 1 ? last.from - this.past[this.past.length - 2].at : 0;
      newer[0] = {...newer[0], broken: last.value === null || newer[0].from - last.at > Math.max(3 * usual, 2.5)};
    }
    return [...this.past, ...newer].filter((point) => point.at >= start && point.from <= end);
  }
}
