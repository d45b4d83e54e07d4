/* The control interface's messages, and the pieces that the page is built from. Text only ever becomes text nodes. */

/**
 * @typedef {{index: number, id: string, state: string, finished: boolean, step: string, progress: number,
 *     until: string, heard: string, counts: Record<string, string>, cells: string}} Satellite
 * @typedef {{satellite: ?string, question: string, kind: string, step: string, text: string, choices: string}} Question
 * @typedef {{satellite: ?string, name: string, level: string, text: string, at: string,
 *     active: boolean, acknowledged: boolean}} Alarm
 * @typedef {{count: number, unacknowledged: number, list: Alarm[]}} Alarms
 * @typedef {{satellite: string, verdict: string, step: string, reason: string, at: string}} Failure
 * @typedef {{satellite: string, parameter: string, text: string, unit: string, limit: string, at: string,
 *     value: ?number, low: ?number, high: ?number}} Reading
 * @typedef {{title: string, state: string, why: string, started: string}} Run
 * @typedef {{rows: string, steps: (?string)[]}} Columns
 * @typedef {{now: string, run: Run, satellites: Satellite[], columns: Columns, questions: Question[], alarms: Alarms,
 *     failures: Failure[]}} View
 * @typedef {Partial<View> & {type: string, values?: Reading[], error?: string, acting?: boolean, names?: string[]}} Message
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @param {string} label
 * @param {string} className
 * @param {() => void} act
 */
export function button(label, className, act) {
  const element = make('button', className, label);
  element.addEventListener('click', act);
  return element;
}

/** @param {string} nanos */
export const seconds = (nanos) => Number(nanos) / 1e9;

/** @param {string} nanos */
export const timeOfDay = (nanos) => new Date(seconds(nanos) * 1000).toLocaleTimeString('en-GB');

/** @param {number} length in seconds */
export function span(length) {
  const whole = Math.floor(length);
  if (length < 10) return `${Math.max(length, 0).toFixed(1)} s`;
  if (length < 60) return `${whole} s`;
  if (length < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/**
 * @param {Satellite[]} satellites
 * @param {...string} verdicts
 */
export function count(satellites, ...verdicts) {
  return satellites.flatMap((one) => verdicts.map((name) => Number(one.counts[name] ?? 0))).reduce((a, b) => a + b, 0);
}

/** @param {{satellite: ?string}} item */
export const whose = (item) => item.satellite ?? 'Run';

/**
 * @param {string} tone
 * @param {string} text
 */
export const tag = (tone, text) => make('span', `tag ${tone}`, text);

/**
 * An entry of a list: a heading line, perhaps with a button, and the text below it. A click shows all of a long one.
 * @param {(Node | string)[]} heading
 * @param {string} text
 * @param {...Node} beside
 */
export function entry(heading, text, ...beside) {
  const body = make('bdi', '', text);
  body.tabIndex = -1;
  body.title = text;
  return make('li', '', make('p', '', ...heading), ...beside, body);
}

/**
 * An item that has not changed keeps its entry, so that an update takes away neither a click nor the focus.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} render
 */
export function fillList(id, items, render) {
  const list = part(id), wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  const kept = new Map([...list.children].map((child) => [child.getAttribute('data-item') ?? '', child]));
  for (const [key, child] of kept) if (!wanted.has(key)) child.remove();
  [...wanted].forEach(([key, item], i) => {
    const child = kept.get(key) ?? render(item);
    child.setAttribute('data-item', key);
    if (list.children[i] !== child) list.insertBefore(child, list.children[i] ?? null);
  });
}

/** @type {Record<string, string>} */
const STATE_TONES = {asking: 'asking', paused: 'warning', stopped: 'warning', complete: 'good', starting: 'quiet'};

/** A satellite's row keeps its elements, so that a click is not lost to an update. */
export class Row {
  /** @param {string} id */
  constructor(id) {
    this.state = tag('quiet', '');
    this.filled = make('span', '');
    this.step = make('td', '');
    this.numbers = [0, 1, 2, 3].map(() => make('td', 'number'));
    this.element = make('tr', '', make('td', '', id), make('td', '', this.state), this.step,
      make('td', '', make('span', 'meter', this.filled)), ...this.numbers);
  }

  /**
   * @param {Satellite} satellite
   * @param {number} now
   */
  show(satellite, now) {
    const failed = count([satellite], 'fail', 'error');
    const tone = failed && satellite.finished ? 'trouble' : STATE_TONES[satellite.state] ?? 'busy';
    this.state.className = `tag ${tone}`;
    this.filled.className = failed ? 'trouble' : tone;
    this.filled.style.width = `${100 * satellite.progress}%`;
    this.step.title = satellite.step;
    this.numbers[3].classList.toggle('trouble', failed > 0);
    const left = satellite.until === '0' ? '' : span(seconds(satellite.until) - now);
    const age = satellite.heard === '0' ? 'none' : span(now - seconds(satellite.heard));
    const texts = [satellite.state, satellite.step, left, satellite.finished ? '' : age,
      String(count([satellite], 'pass')), String(failed)];
    [this.state, this.step, ...this.numbers].forEach((element, i) => {
      if (element.textContent !== texts[i]) element.textContent = texts[i];
    });
  }
}
