/* The control interface's messages, and the pieces that the page is built from. Text only ever becomes text nodes. */

/**
 * @typedef {{index: number, id: string, state: string, finished: boolean, stopping: boolean, pending: ?string,
 *     equipment?: boolean, step: string, progress: number, until: string, heard: string,
 *     counts: Record<string, string>, cells: string}} Satellite
 * @typedef {{satellite: ?string, question: string, kind: string, step: string, text: string, choices: string,
 *     meanings: Record<string, string>}} Question
 * @typedef {{satellite: ?string, name: string, title: string, level: string, text: string, course: string,
 *     at: string, active: boolean, acknowledged: boolean}} Alarm
 * @typedef {{count: number, unacknowledged: number, list: Alarm[]}} Alarms
 * @typedef {{satellite: string, verdict: string, step: string, reason: string, at: string, later: ?string}} Failure
 * @typedef {{user: string, what: string, subject: string, whom: string, step: string, reason: string,
 *     at: string}} Action
 * @typedef {{satellite: string, parameter: string, text: string, unit: string, limit: string, at: string,
 *     value: ?number, low: ?number, high: ?number}} Reading
 * @typedef {{headline: string, clean: boolean, counts: string, report: ?string}} Outcome
 * @typedef {{title: string, state: string, why: string, started: string, outcome: ?Outcome}} Run
 * @typedef {{rows: string, steps: (?string)[]}} Columns
 * @typedef {{now: string, revision: string, run: Run, satellites: Satellite[], columns: Columns,
 *     questions: Question[], alarms: Alarms, failures: Failure[], actions: Action[]}} View
 * @typedef {Partial<View> & {type: string, values?: Reading[], error?: string, names?: string[], missing?: string[],
 *     acting?: boolean, signed_in?: boolean, account?: string, words?: Record<string, string>}} Message
 */

/* A button cannot be pressed in the moment that it appears or moves. */
const STILLNESS_MS = 500;

/**
 * Fills in a text's values. The server has put the browser's language in place of the text.
 * @param {string} text
 * @param {...(string | number)} values
 */
export const _ = (text, ...values) => text.replace(/\{(\d)\}/g, (slot, index) => String(values[index] ?? slot));

/** @type {Record<string, string>} the run's keywords in the browser's language */
export const words = {};

/** @param {string} keyword */
export const word = (keyword) => (words[keyword] ?? keyword).replace('_', ' ');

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

/** @param {HTMLButtonElement} element */
export function holdStill(element) {
  element.disabled = true;
  clearTimeout(Number(element.dataset.timer));
  element.dataset.timer = String(setTimeout(() => element.removeAttribute('disabled'), STILLNESS_MS));
}

/**
 * Leaves equal text alone, so that an update does not undo a selection.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * What this tab keeps across a reload.
 * @param {string} name
 * @param {string} [value]
 */
export function kept(name, value) {
  const key = `${location.pathname}${location.hash} ${name}`;
  if (value !== undefined) sessionStorage.setItem(key, value);
  return sessionStorage.getItem(key) ?? '';
}

/** @param {string} nanos */
export const seconds = (nanos) => Number(nanos) / 1e9;

/** @param {number} at in seconds */
export const timeOfDay = (at) => new Date(at * 1000).toLocaleTimeString('en-GB');

/** @param {number} length in seconds */
export function span(length) {
  const whole = Math.floor(length);
  if (length < 10) return _("{0} s", Math.max(length, 0).toFixed(1));
  if (length < 60) return _("{0} s", whole);
  if (length < 3600) return _("{0} min {1} s", Math.floor(whole / 60), whole % 60);
  return _("{0} h {1} min", Math.floor(whole / 3600), Math.floor(whole / 60) % 60);
}

/**
 * @param {Satellite[]} satellites
 * @param {...string} verdicts
 */
export function count(satellites, ...verdicts) {
  return satellites.flatMap((one) => verdicts.map((name) => Number(one.counts[name] ?? 0))).reduce((a, b) => a + b, 0);
}

/** @param {{satellite: ?string}} item */
export const whose = (item) => item.satellite ?? _("Run");

/**
 * @param {string} tone
 * @param {string} text
 */
export const tag = (tone, text) => make('span', `tag ${tone}`, text);

/**
 * An entry of a list: a heading line, perhaps with a button, and the text below it.
 * @param {(Node | string)[]} heading
 * @param {string} text
 * @param {...Node} beside
 */
export const entry = (heading, text, ...beside) =>
  make('li', '', make('p', '', ...heading), ...beside, make('bdi', 'text', text));

/**
 * An item that has not changed keeps its entry, so that an update takes away neither a click nor the focus. One that
 * slides under the pointer cannot take the click that was meant for another.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} render
 */
export function fillList(id, items, render) {
  const list = part(id), before = [...list.children];
  const known = new Map(before.map((child) => [child.getAttribute('data-item'), child]));
  const entries = items.map((item) => {
    const key = JSON.stringify(item), child = known.get(key) ?? render(item);
    known.delete(key);
    child.setAttribute('data-item', key);
    return child;
  });
  const staying = new Set(entries);
  for (const child of before) if (!staying.has(child)) child.remove();
  entries.forEach((child, i) => {
    if (list.children[i] !== child) list.insertBefore(child, list.children[i] ?? null);
    if (before[i] && before[i] !== child) child.querySelectorAll('button').forEach(holdStill);
  });
}

/** @param {string} name */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/**
 * Empties the canvas, and gives a pen that works in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
export function startDrawing(canvas, height) {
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
