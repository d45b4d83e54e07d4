/* Gives orders and answers to the run, and shows what became of each. */
import {address, post, view} from './link.js';
import {button, find, make, part, setText} from './parts.js';

/** @typedef {Record<string, ?string>} Request */

const DONE_MS = 6000, MOST_DONE = 3;
const LIFE_MS = 10000, LIFE_EACH_MS = 100;
export const user = find('user', HTMLInputElement);

/** @type {Set<() => void>} for orders that the run has taken, and a satellite has yet to carry out */
const awaited = new Set();

/**
 * One that went wrong stays until the operator dismisses it.
 * @param {string} title
 */
function notice(title) {
  const text = make('bdi', ''), dismiss = button('Dismiss', '', () => element.remove());
  const element = make('li', '', make('p', '', make('b', '', `${title}: `), text), dismiss);
  part('notices').prepend(element);
  /** @type {(tone: string, words: string, action?: string) => void} */
  const show = (tone, words, action = 'Dismiss') => {
    element.className = tone;
    setText(text, words);
    setText(dismiss, action);
    dismiss.hidden = !action;
    if (!['good', 'quiet'].includes(tone)) return;
    setTimeout(() => element.remove(), DONE_MS);
    part('notices').querySelectorAll('.good').forEach((done, i) => i < MOST_DONE || done.remove());
  };
  return {element, show};
}

/**
 * @param {string} title
 * @param {string} text
 */
export const complain = (title, text) => notice(title).show('trouble', text);

/**
 * Only what stops is right however late it comes.
 * @param {Request} request
 */
const stops = (request) => ['abort', 'pause', 'no'].includes(request.choice ?? request.request ?? '');

/**
 * @param {Request} request
 * @param {ReturnType<typeof notice>['show']} show
 */
function awaitEffect({request: kind, satellite}, show) {
  let updates = 0;
  const look = () => {
    /* The first update may have left the run before the order came. */
    if (++updates < 2 && view.run.state === 'running') return;
    const concerned = view.satellites.filter((one) => !one.equipment && (!satellite || one.id === satellite));
    const left = concerned.filter((one) => one.pending === kind);
    if (left.length) {
      const who = left.length > 1 ? `${left.length} satellites` : left[0].id;
      show('warning', kind === 'pause' ? `pending. The present step of ${who} must end first.` : `pending for ${who}.`);
      return;
    }
    awaited.delete(look);
    const paused = concerned.some((one) => one.state === 'paused');
    if (kind === 'pause' && !paused) show('quiet', 'nothing is paused: the procedure ended, or was continued.');
    else show('good', kind === 'pause' ? 'paused.' : 'the procedure is stopped.');
  };
  awaited.add(look);
}

export function followOrders() {
  for (const look of awaited) look();
}

/**
 * Repeats each request until the run replies. Its `id` keeps it from being carried out twice.
 * @param {string} title
 * @param {...Request} requests
 */
export async function give(title, ...requests) {
  const {element, show} = notice(title), where = address('request', {user: user.value.trim()});
  const deadline = String(BigInt(view.now) + BigInt(LIFE_MS + LIFE_EACH_MS * requests.length) * 1000000n);
  /** @type {string[]} */
  const refusals = [];
  show('busy', 'sending…', '');
  for (const request of requests) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join('-');
    const whole = {...request, id, ...stops(request) ? {} : {deadline}};
    let reply;
    for (let tries = 1; !(reply = await post(where, whole, Math.min(2000 * tries, 10000))); tries++) {
      show('trouble', ['NOT CONFIRMED: the run does not answer. Trying again.', ...refusals,
        stops(request) ? 'If it is urgent, use the terminal at the station.' : ''].join(' '), 'Stop trying');
      await new Promise((resume) => setTimeout(resume, 500));
      if (!element.isConnected) {
        complain(title, 'not confirmed. It may or may not have reached the run.');
        return;
      }
    }
    if (reply.error) refusals.push(`${requests.length > 1 ? `${request.satellite}: ` : ''}${reply.error}.`);
  }
  if (!element.isConnected) part('notices').prepend(element);
  if (refusals.length) {
    const share = refusals.length < requests.length ? ` for ${refusals.length} of ${requests.length}` : '';
    show('trouble', `NOT DONE${share}: ${refusals.join(' ')}`);
  } else if (['pause', 'abort'].includes(requests[0].request ?? '')) {
    show('busy', 'the run has taken it.');
    awaitEffect(requests[0], show);
  } else {
    show('good', 'done.');
  }
}

user.value = localStorage.getItem('user') ?? '';
user.addEventListener('input', () => localStorage.setItem('user', user.value));
