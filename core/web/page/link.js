/* The page's link to the run: the stream of updates, how old its news is, and requests. */
import {_, seconds} from './parts.js';

/** @typedef {import('./parts.js').View} View */
/** @typedef {import('./parts.js').Message} Message */

/* The run sends something every second. */
const STALE_SECONDS = 3;
const FIRST_PATIENCE_MS = 5000, LAST_PATIENCE_MS = 30000;
const token = location.hash.slice(1);

/** @type {View} set by the first snapshot */
export let view;
export let refused = false;

/** @type {EventSource | undefined} */
let stream;
/** @type {(message: Message) => void} */
let listener = () => {};
/** @type {Record<string, string>} */
let watched = {};
/* This clock less the run's, at the message that came quickest. */
let offset = Infinity;
let opened = 0, patience = FIRST_PATIENCE_MS, lost = false;

/**
 * @param {string} path
 * @param {Record<string, string>} query
 */
export const address = (path, query = {}) => `${path}?${new URLSearchParams(token ? {token, ...query} : query)}`;

/** The time on the run's clock, which goes on while no news comes. */
export const runTime = () =>
  (view.run.state === 'running' ? Math.max(Date.now() / 1000 - offset, seconds(view.now)) : seconds(view.now));

/** How old the page's news is, in seconds. Updates that come, but late, are old too. */
export const age = () => (view ? Date.now() / 1000 - offset - seconds(view.now) : 0);

export const isStale = () => lost || age() > STALE_SECONDS;

/** @param {Message} message */
function receive(message) {
  if (message.now) {
    /* It may creep up, since two clocks drift apart. A snapshot that was held up is not fresh, but it cannot be older
     * than its stream. */
    const sinceOpened = opened / 1000 - seconds(message.now);
    const before = message.type === 'snapshot' ? Math.max(offset, sinceOpened) : offset + 0.001;
    offset = Math.min(before, Date.now() / 1000 - seconds(message.now));
    const satellites = message.type === 'snapshot' ? [] : view.satellites;
    for (const satellite of message.satellites ?? []) satellites[satellite.index] = satellite;
    view = {...view, ...message, satellites};
    [lost, refused, patience] = [false, false, FIRST_PATIENCE_MS];
  }
  listener(message);
}

function connect() {
  stream?.close();
  opened = Date.now();
  const source = stream = new EventSource(address('events', {page: '', ...watched}));
  source.addEventListener('message', (event) => receive(JSON.parse(event.data)));
  source.addEventListener('error', () => {
    [lost, refused] = [true, source.readyState === EventSource.CLOSED];
    source.close();
    patience = refused ? FIRST_PATIENCE_MS : 1000;
    listener({type: 'silence'});
  });
}

/**
 * A browser opens only six connections to a station, and each tab's stream holds one. If news still comes, a request
 * without a reply may be waiting for this one.
 * @returns {?() => void} opens the stream again
 */
export function lendConnection() {
  if (age() > STALE_SECONDS / 2) return null;
  stream?.close();
  opened = Date.now();
  return connect;
}

/** @param {Record<string, string>} query what to watch */
export function watch(query) {
  watched = query;
  if (stream) connect();
}

/** @param {(message: Message) => void} take also gets one of type `silence` each second that the page is out of date */
export function follow(take) {
  listener = take;
  connect();
  setInterval(() => {
    if (view && !isStale()) return;
    listener({type: 'silence'});
    if (Date.now() - opened < patience || (lost && view?.run.outcome)) return;
    patience = Math.min(2 * patience, LAST_PATIENCE_MS);
    connect();
  }, 1000);
}

/**
 * @param {string} where
 * @param {object} request
 * @param {number} patienceMs
 * @returns {Promise<?Message>} null if it is not known whether the run got it
 */
export async function post(where, request, patienceMs = 3000) {
  const impatience = new AbortController();
  setTimeout(() => impatience.abort(), patienceMs);
  try {
    const response = await fetch(where, {method: 'POST', body: JSON.stringify(request), signal: impatience.signal});
    if (response.status >= 500) return null;
    return await response.json()
      .catch(() => (response.ok ? null : {error: _("the server said {0}", response.status)}));
  } catch {
    return null;
  }
}
