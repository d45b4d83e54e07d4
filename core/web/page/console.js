/* The web console: shows the run's state and its end, and ties the page's parts to the updates. */
import {address, age, follow, isStale, post, refused, runTime, view} from './link.js';
import {Row, showActions, showAlarms, showFailures, showTotals} from './lists.js';
import {Matrix} from './matrix.js';
import {followOrders, give} from './orders.js';
import {_, find, holdStill, kept, part, seconds, setText, span, words} from './parts.js';
import {confirmAbort, showQuestions} from './questions.js';
import {drawPlots, followTelemetry} from './telemetry.js';

/** @typedef {import('./parts.js').Message} Message */

const target = find('target', HTMLSelectElement);
const matrix = new Matrix(find('matrix', HTMLCanvasElement));
/** @type {Row[]} */
let rows = [];

/**
 * @param {string} text
 * @param {string} tone
 */
function showStatus(text, tone) {
  setText(part('status'), text);
  part('status').className = tone;
  document.title = `${text} · ${view?.run.title ?? 'satrun'}`;
}

function showLink() {
  const stale = isStale() && !view?.run.outcome && (!view || view.run.state === 'running' || age() > 30);
  document.body.classList.toggle('stale', stale);
  const text = refused ? _("The run refused this page. Open its whole address again, or close other consoles.")
    : view ? _("No news from the run for {0}. This page is out of date. Trying again.", span(age()))
      : _("No news from the run. This page is out of date. Trying again.");
  for (const banner of [part('banner'), part('dialog-stale')]) {
    banner.hidden = !stale;
    if (stale) setText(banner, text);
  }
  if (stale) showStatus(_("Not connected"), 'trouble');
}

function showEnd() {
  const {why, outcome} = view.run, gone = isStale() && !document.body.classList.contains('signed-in');
  const tone = !outcome ? 'quiet' : outcome.clean ? 'good' : 'trouble';
  showStatus(outcome?.headline ?? _("Ending"), tone);
  part('outcome').className = tone;
  setText(part('headline'), outcome?.headline ?? _("The run is over"));
  const counts = outcome ? _("{0}.", outcome.counts) : _("Its report is being written.");
  setText(part('counts'), why ? `${counts} ${_("Stopped: {0}", why)}` : counts);
  const place = outcome?.report ? _("The report is {0} on the station.", outcome.report)
    : _("The report could not be written: see the run's terminal.");
  setText(part('report-path'), !outcome ? '' : gone ? `${_("The console has closed.")} ${place}` : place);
  find('report', HTMLAnchorElement).href = address('report.html');
  part('report').hidden = !outcome?.report || gone;
  part('close').hidden = !outcome || gone;
  find('dialog', HTMLDialogElement).close();
}

function showRun() {
  const {title, state, started} = view.run, over = state !== 'running';
  setText(part('title'), title);
  if (!over) setText(part('elapsed'), started === '0' ? '' : span(seconds(view.now) - seconds(started)));
  document.body.classList.toggle('over', over);
  part('outcome').hidden = !over;
  const busy = view.satellites.filter((one) => !one.finished && !one.equipment);
  const moving = busy.filter((one) => one.state !== 'paused');
  if (over) showEnd();
  else if (view.questions.length) showStatus(_("Asking"), 'asking');
  else if (busy.length && !moving.length) showStatus(_("Paused"), 'warning');
  else if (busy.length && moving.every((one) => one.pending === 'pause')) showStatus(_("Pausing"), 'warning');
  else showStatus(_("Running"), 'busy');
}

/** @param {string} id a satellite's, or none for all */
function aim(id) {
  target.value = id;
  kept('target', target.value);
  rows.forEach((row, i) => row.element.classList.toggle('selected', view.satellites[i].id === id));
}

function listSatellites() {
  rows = view.satellites.map(({id}) => new Row(id));
  target.append(new Option(_("All satellites"), ''));
  view.satellites.forEach(({id, equipment}, i) => {
    part(equipment ? 'equipment' : 'satellites').append(rows[i].element);
    if (equipment) return;
    target.append(new Option(id, id));
    rows[i].element.addEventListener('click', () => aim(id));
  });
  part('fleet').hidden = rows.length <= 10;
  aim(kept('target'));
}

/** A hidden tab gets no frames, and a slow one skips some, so drawing never holds the stream up. */
let frame = 0;
function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    view.satellites.forEach((satellite, i) => rows[i].show(satellite, runTime()));
    showTotals();
    matrix.draw(view);
  });
}

/** @param {Message} message */
function welcome({acting, signed_in: signedIn, account, words: theirs}) {
  Object.assign(words, theirs);
  Matrix.showLegend();
  document.body.classList.toggle('may-act', acting);
  document.body.classList.toggle('signed-in', signedIn);
  setText(part('who'), acting ? account ?? '' : _("Watching only"));
}

/** @param {Message} message */
function receive(message) {
  if (message.type === 'welcome') welcome(message);
  if (message.type === 'snapshot' && !rows.length) listSatellites();
  if (message.questions) {
    const top = part('alarms').offsetTop;
    showQuestions();
    if (part('alarms').offsetTop !== top) part('alarms').querySelectorAll('button').forEach(holdStill);
  }
  if (message.alarms) showAlarms();
  if (message.failures) showFailures();
  if (message.actions) showActions();
  if (message.now) followOrders();
  if (view) {
    followTelemetry(message);
    showRun();
    redraw();
  }
  showLink();
}

for (const element of document.querySelectorAll('[data-order]')) {
  element.addEventListener('click', () => {
    const request = element.getAttribute('data-order'), satellite = target.value || null;
    if (request === 'abort') confirmAbort(satellite);
    else give(`${element.textContent} ${satellite ?? _("all satellites")}`, {request, satellite});
  });
}
/* The second half of a double click would repeat an order, or land on whatever took the place of the first. */
addEventListener('click', (event) => {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest('button, tr')) return;
  event.stopPropagation();
}, {capture: true});
/* So would a key that is held down. */
addEventListener('keydown', (event) => {
  if (event.repeat && event.key === 'Enter') event.preventDefault();
}, {capture: true});
part('acknowledge').addEventListener('click',
  () => give(_("Acknowledge all alarms"), {request: 'acknowledge', satellite: null}));
part('close').addEventListener('click', () => post(address('close'), {}));
target.addEventListener('change', () => aim(target.value));
addEventListener('hashchange', () => location.reload());
addEventListener('resize', () => {
  if (view) redraw();
  drawPlots();
});
follow(receive);
