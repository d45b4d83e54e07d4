/* The web console: follows the run's updates, and sends the operator's requests. */
import {Matrix, Plot} from './charts.js';
import {Row, button, count, entry, fillList, find, make, part, seconds, span, tag, timeOfDay, whose} from './parts.js';

/** @typedef {import('./parts.js').View} View */
/** @typedef {import('./parts.js').Message} Message */
/** @typedef {import('./parts.js').Question} Question */

/* A choice cannot be pressed in the moment that it appears, so a double click cannot confirm anything. */
const STILLNESS_MS = 500;
const token = location.hash.slice(1);
const user = find('user', HTMLInputElement), search = find('search', HTMLInputElement);
const reason = find('reason', HTMLInputElement), dialog = find('dialog', HTMLDialogElement);
const target = find('target', HTMLSelectElement), plotted = find('plotted', HTMLSelectElement);
const whom = find('whom', HTMLSelectElement), typed = find('typed', HTMLInputElement);
/** @type {Record<string, string>} the choices that come with a text, and what that is */
const TYPED = {value: 'Value', command: 'To send a command first: NAME ARGUMENT=VALUE'};
const matrix = new Matrix(find('matrix', HTMLCanvasElement));

/** @type {View} set by the first message, which is a snapshot */
let view;
/** @type {Row[]} */
let rows = [];
/** @type {Map<string, Plot>} */
const plots = new Map();
/** @type {EventSource | undefined} */
let stream;
/** @type {Question[]} those in the dialog */
let asked = [];

/** @param {string} text */
function announce(text) {
  part('banner').textContent = text;
  part('banner').hidden = !text;
}

/**
 * @param {Record<string, ?string>} request
 * @returns {Promise<Message>}
 */
async function send(request) {
  const address = `request?${new URLSearchParams({token, user: user.value.trim()})}`;
  const reply = await fetch(address, {method: 'POST', body: JSON.stringify(request)})
    .then((response) => response.json())
    .catch(() => ({error: 'the run does not answer'}));
  if (view?.run.state === 'running') announce(reply.error ? `Not done: ${reply.error}.` : '');
  return reply;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string[]} choices
 * @param {(choice: string) => void} choose
 */
function ask(title, text, choices, choose) {
  part('dialog-title').textContent = title;
  part('dialog-text').textContent = text;
  part('several').hidden = true;
  reason.value = typed.value = '';
  const typing = choices.find((choice) => choice in TYPED);
  part('typing').hidden = !typing;
  part('typing-name').textContent = TYPED[typing ?? ''] ?? '';
  asked = [];
  part('choices').replaceChildren(...choices.map((choice) => {
    const element = button(choice === 'value' ? 'enter value' : choice, '', () => {
      if (choice === typing && !typed.value.trim()) {
        typed.focus();
        return;
      }
      dialog.close();
      choose(choice);
    });
    element.value = choice;
    element.disabled = true;
    setTimeout(() => element.removeAttribute('disabled'), STILLNESS_MS);
    return element;
  }));
  dialog.showModal();
  if (typing === 'value') typed.focus();
}

/** @param {Question[]} group satellites that ask the same, the oldest first */
function answer(group) {
  const [first] = group, several = group.length > 1;
  const title = `${several ? `${group.length} satellites ask` : `${whose(first)} asks`}${first.step && ` at ${first.step}`}`;
  ask(title, first.text, first.choices.split('|'), async (choice) => {
    const why = reason.value;
    /** @type {Record<string, string>} */
    const text = choice in TYPED ? {value: typed.value} : {};
    for (const {satellite, question} of group.filter((one) => ['', whose(one)].includes(whom.value))) {
      await send({request: 'answer', satellite, question, choice, reason: why, ...text});
    }
  });
  asked = group;
  whom.replaceChildren(new Option(`All ${group.length} of them`, ''),
    ...group.map(whose).sort().map((id) => new Option(`${id} alone`, id)));
  whom.value = whose(first);
  part('several').hidden = !several;
}

/** @param {string} request */
function order(request) {
  const satellite = target.value || null;
  if (request !== 'abort') {
    send({request, satellite});
    return;
  }
  ask(`Abort ${satellite ?? 'all satellites'}?`, 'The procedure stops, and its cleanup runs.', ['abort'],
    () => send({request, satellite, reason: reason.value}));
}

function showQuestions() {
  /** @type {Map<string, Question[]>} */
  const groups = new Map();
  for (const one of view.questions) {
    const key = JSON.stringify([one.kind, one.step, one.text, one.choices]);
    groups.set(key, [...groups.get(key) ?? [], one]);
  }
  part('asking').hidden = !groups.size;
  fillList('questions', [...groups.values()], (group) => entry(
    [make('b', '', whose(group[0])), group.length > 1 ? `and ${group.length - 1} more` : '',
      make('bdi', 'quiet', group[0].step), tag('asking', group[0].kind)],
    group[0].text, button('Answer…', 'acting', () => answer(group))));
  const waiting = new Set(view.questions.map((one) => `${one.question} ${one.satellite}`));
  if (asked.length && !asked.some((one) => waiting.has(`${one.question} ${one.satellite}`))) dialog.close();
}

function showAlarms() {
  const {list, count: all, unacknowledged} = view.alarms;
  find('acknowledge', HTMLButtonElement).disabled = !unacknowledged;
  fillList('alarms', list, (alarm) => {
    const tone = alarm.acknowledged ? 'quiet' : alarm.level === 'alarm' ? 'trouble' : 'warning';
    const remarks = `${timeOfDay(alarm.at)}${alarm.acknowledged ? ', acknowledged' : alarm.active ? '' : ', cleared'}`;
    const acknowledge = () => send({request: 'acknowledge', satellite: alarm.satellite, alarm: alarm.name});
    return entry([tag(tone, alarm.level), make('b', '', whose(alarm)), make('span', 'quiet', remarks)],
      alarm.text.includes(alarm.name) ? alarm.text : `${alarm.name}: ${alarm.text}`,
      ...alarm.acknowledged ? [] : [button('Acknowledge', 'acting', acknowledge)]);
  });
  part('more-alarms').textContent = all > list.length ? `and ${all - list.length} more` : '';
}

function showFailures() {
  fillList('failures', view.failures, (failure) => entry(
    [tag('trouble', failure.verdict), make('b', '', whose(failure)), make('bdi', '', failure.step),
      make('span', 'quiet', timeOfDay(failure.at))], failure.reason));
}

function showTotals() {
  const {satellites, alarms} = view;
  const running = satellites.filter((one) => !one.finished).length;
  /** @type {[string, number, string][]} */
  const totals = [['passed', count(satellites, 'pass'), 'good'], ['failed', count(satellites, 'fail', 'error'), 'trouble'],
    ['unproven', count(satellites, 'unproven'), 'warning'], ['unjudged', count(satellites, 'unjudged'), ''],
    ['not run or skipped', count(satellites, 'not_run', 'skipped'), 'warning'],
    ['new alarms', alarms.unacknowledged, 'trouble']];
  part('totals').replaceChildren(
    make('li', '', make('b', '', `${running} of ${satellites.length}`), 'satellites running'),
    ...totals.map(([label, number, tone]) => make('li', number ? tone : '', make('b', '', number.toLocaleString('en')), label)));
}

/**
 * @param {string} text
 * @param {string} tone
 */
function showStatus(text, tone) {
  if (part('status').textContent !== text) part('status').textContent = text;
  part('status').className = tone;
  document.title = `${text} · ${view?.run.title ?? 'satrun'}`;
}

function showRun() {
  const {title, state, why, started} = view.run;
  part('title').textContent = title;
  part('elapsed').textContent = started === '0' ? '' : span(seconds(view.now) - seconds(started));
  if (state === 'running') {
    showStatus(view.questions.length ? 'Asking' : 'Running', view.questions.length ? 'asking' : 'busy');
    return;
  }
  showStatus('Over', 'quiet');
  announce(`The run is over (${state}${why && `: ${why}`}). Its report is in the run's folder.`);
  stream?.close();
  dialog.close();
  document.body.classList.remove('may-act');
  search.disabled = plotted.disabled = true;
}

function drawCharts() {
  matrix.draw(view);
  const ids = plotted.value ? [plotted.value] : view.satellites.map((one) => one.id);
  for (const plot of plots.values()) plot.draw(seconds(view.now), ids);
}

function markTarget() {
  rows.forEach((row, i) => row.element.classList.toggle('selected', i === target.selectedIndex - 1));
}

function listSatellites() {
  rows = view.satellites.map(({id}) => {
    const row = new Row(id);
    row.element.addEventListener('click', () => {
      target.value = target.value === id ? '' : id;
      markTarget();
    });
    return row;
  });
  part('fleet').hidden = rows.length <= 10;
  part('satellites').append(...rows.map((row) => row.element));
  for (const select of [target, plotted]) {
    select.append(new Option('All satellites', ''), ...view.satellites.map(({id}) => new Option(id, id)));
  }
}

/** A hidden tab gets no frames, and a slow one skips some, so drawing never holds the stream up. */
let frame = 0;
function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    view.satellites.forEach((satellite, i) => rows[i].show(satellite, seconds(view.now)));
    showTotals();
    drawCharts();
  });
}

/** @param {Message} message */
function receive(message) {
  if (message.type === 'welcome') {
    document.body.classList.toggle('may-act', message.acting);
    part('watching').hidden = Boolean(message.acting);
    return;
  }
  if (message.type === 'reply') {
    announce(message.error ? `Nothing is plotted: ${message.error}.` : '');
    return;
  }
  const satellites = view?.satellites ?? [];
  for (const satellite of message.satellites ?? []) satellites[satellite.index] = satellite;
  view = {...view, ...message, satellites};
  if (!rows.length) listSatellites();
  for (const reading of message.values ?? []) plots.get(reading.parameter)?.add(reading);
  if (message.questions) showQuestions();
  if (message.alarms) showAlarms();
  if (message.failures) showFailures();
  showRun();
  redraw();
}

function connect() {
  stream?.close();
  const query = new URLSearchParams({token, parameters: [...plots.keys()].join('|')});
  if (plotted.value) query.set('satellite', plotted.value);
  const source = stream = new EventSource(`events?${query}`);
  source.addEventListener('message', (event) => receive(JSON.parse(event.data)));
  source.addEventListener('error', () => {
    showStatus('Not connected', 'trouble');
    announce(source.readyState === EventSource.CLOSED
      ? 'The run refused this page. Open the whole address that it printed, or close other consoles and reload.'
      : 'The connection is lost, and this page is out of date. Trying again.');
  });
}

/** @param {string} name */
function addPlot(name) {
  search.value = '';
  part('found').replaceChildren();
  if (plots.has(name)) return;
  const plot = new Plot(name, () => {
    plots.delete(name);
    plot.element.remove();
    if (view.run.state === 'running') connect();
  });
  plots.set(name, plot);
  part('plots').append(plot.element);
  connect();
}

async function findParameters() {
  const text = search.value;
  const {names = []} = await send({request: 'search', text});
  if (text !== search.value) return;
  part('found').replaceChildren(...names.length ? names.map((name) => button(name, '', () => addPlot(name)))
    : [make('span', 'quiet', 'No parameter matches.')]);
}

let typing = 0;
for (const kind of ['input', 'focus']) {
  search.addEventListener(kind, () => {
    clearTimeout(typing);
    typing = setTimeout(findParameters, 150);
  });
}
for (const element of document.querySelectorAll('[data-order]')) {
  element.addEventListener('click', () => order(element.getAttribute('data-order') ?? ''));
}
part('acknowledge').addEventListener('click', () => send({request: 'acknowledge', satellite: null}));
typed.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || event.isComposing) return;
  event.preventDefault();
  [...part('choices').querySelectorAll('button')].find((one) => one.value in TYPED)?.click();
});
part('back').addEventListener('click', () => dialog.close());
target.addEventListener('change', markTarget);
plotted.addEventListener('change', connect);
user.value = localStorage.getItem('user') ?? '';
user.addEventListener('input', () => localStorage.setItem('user', user.value));
addEventListener('hashchange', () => location.reload());
addEventListener('resize', () => view && redraw());
connect();
