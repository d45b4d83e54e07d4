/* Gives orders and answers to the run, and shows what became of each. */
import {address, lendConnection, post, view} from './link.js';
import {_, button, find, kept, make, part, setText} from './parts.js';

/** @typedef {Record<string, ?string>} Request */

const DONE_MS = 6000, MOST_DONE = 3;
const LIFE_MS = 10000, LIFE_EACH_MS = 100;
export const user = find('user', HTMLInputElement);

/** @type {Set<() => void>} for orders that the run has taken, and a satellite has yet to carry out */
const awaited = new Set();
/** @type {Map<Element, string>} the titles of orders without a reply, by their notices */
const unconfirmed = new Map();
const keepUnconfirmed = () => kept('unconfirmed', JSON.stringify([...unconfirmed.values()]));

/**
 * One that went wrong stays until the operator dismisses it.
 * @param {string} title
 */
function notice(title) {
  const text = make('bdi', ''), dismiss = button(_("Dismiss"), '', () => element.remove());
  const element = make('li', '', make('p', '', make('b', '', _("{0}: ", title)), text), dismiss);
  part('notices').prepend(element);
  /** @type {(tone: string, words: string, action?: string) => void} */
  const show = (tone, words, action = _("Dismiss")) => {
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

/** @param {string} title */
const abandon = (title) => complain(title, _("not confirmed. It may or may not have reached the run."));

/**
 * Only what stops is right however late it comes.
 * @param {Request} request
 */
const stops = (request) => ['abort', 'pause', 'no'].includes(request.choice ?? request.request ?? '');

/**
 * @param {Request} request
 * @param {number} revision the first of the run's state that has the order
 * @param {ReturnType<typeof notice>['show']} show
 */
function awaitEffect({request: kind, satellite}, revision, show) {
  const look = () => {
    if (Number(view.revision) < revision) return;
    const concerned = view.satellites.filter((one) => !one.equipment && (!satellite || one.id === satellite));
    const left = concerned.filter((one) => one.pending === kind);
    if (left.length) {
      const who = left.length > 1 ? _("{0} satellites", left.length) : left[0].id;
      show('warning', kind === 'pause' ? _("pending. The present step of {0} must end first.", who)
        : _("pending for {0}.", who));
      return;
    }
    awaited.delete(look);
    const paused = concerned.some((one) => one.state === 'paused');
    if (kind === 'pause' && !paused) show('quiet', _("nothing is paused: the procedure ended, or was continued."));
    else show('good', kind === 'pause' ? _("paused.") : _("the procedure is stopped."));
  };
  awaited.add(look);
  look();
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
  const seen = view.revision;
  /** @type {string[]} */
  const refusals = [];
  let revision = 0;
  /** @type {?() => void} */
  let reconnect = null;
  const settle = () => {
    unconfirmed.delete(element);
    keepUnconfirmed();
    reconnect?.();
  };
  unconfirmed.set(element, title);
  keepUnconfirmed();
  show('busy', _("sending…"), '');
  for (const request of requests) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join('-');
    const whole = {...request, id, ...stops(request) ? {} : {deadline, seen}};
    let reply;
    for (let tries = 1; !(reply = await post(where, whole, Math.min(2000 * tries, 10000))); tries++) {
      show('trouble', [_("NOT CONFIRMED: the run does not answer. Trying again."), ...refusals,
        stops(request) ? _("If it is urgent, use the terminal at the station.") : ''].join(' '), _("Stop trying"));
      reconnect = lendConnection() ?? reconnect;
      await new Promise((resume) => setTimeout(resume, 500));
      if (!element.isConnected) {
        settle();
        abandon(title);
        return;
      }
    }
    revision = Number(reply.revision ?? 0);
    if (reply.error) refusals.push(`${requests.length > 1 ? `${request.satellite}: ` : ''}${_("{0}.", reply.error)}`);
  }
  settle();
  if (!element.isConnected) part('notices').prepend(element);
  if (refusals.length) {
    show('trouble', refusals.length === requests.length ? _("NOT DONE: {0}", refusals.join(' '))
      : _("NOT DONE for {0} of {1}: {2}", refusals.length, requests.length, refusals.join(' ')));
  } else if (['pause', 'abort'].includes(requests[0].request ?? '')) {
    show('busy', _("the run has taken it."));
    awaitEffect(requests[0], revision, show);
  } else {
    show('good', _("done."));
  }
}

/* A reload ends the repeats. */
JSON.parse(kept('unconfirmed') || '[]').forEach(abandon);
keepUnconfirmed();
user.value = localStorage.getItem('user') ?? '';
user.addEventListener('input', () => localStorage.setItem('user', user.value));
