/* Which parameters are plotted, for whom and over what time. */
import {address, post, runTime, view, watch} from './link.js';
import {_, button, find, kept, make, part, seconds} from './parts.js';
import {Plot} from './plot.js';

/** @typedef {import('./parts.js').Message} Message */
/**
 * @typedef {{satellite: string, unit: string, labels?: Record<string, string>,
 *     points: import('./series.js').Sample[]}} PastLine
 * @typedef {{series?: PastLine[], notes?: string[], error?: string}} Past
 */

const search = find('search', HTMLInputElement), plotted = find('plotted', HTMLSelectElement);
const length = find('length', HTMLSelectElement);
/** @type {Map<string, Plot>} */
export const plots = new Map();
/** @type {{names: string[], satellite: string, length: string, zoom: ?[number, number]}} */
const choice = JSON.parse(kept('plots') || '{"names": [], "satellite": "", "length": "", "zoom": null}');
let loading = new AbortController(), frame = 0;

/** @returns {[number, number]} */
function range() {
  const now = runTime(), started = seconds(view.run.started) || now;
  return choice.zoom ?? [Math.min(Math.max(now - Number(choice.length || Infinity), started), now - 10), now];
}

export function drawPlots() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    if (!view) return;
    const ids = view.satellites.map((one) => one.id);
    for (const plot of plots.values()) plot.draw(range(), runTime(), ids, choice.satellite);
  });
}

/**
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 * @returns {Promise<Past>}
 */
async function fetchPast(query, signal) {
  try {
    for (;;) {
      const response = await fetch(address('past', query), {signal});
      if (response.status !== 429) return await response.json();
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  } catch {
    return {error: _("the station did not send them")};
  }
}

/**
 * @param {Plot} plot
 * @param {PastLine[]} lines one for each link of each satellite
 * @param {number} slice
 */
function takePast(plot, lines, slice) {
  for (const id of new Set(lines.map((line) => line.satellite))) {
    const own = lines.filter((line) => line.satellite === id);
    /* One link's silence is no break while another has values. */
    const samples = own.flatMap((line) => line.points).filter(([, value]) => value !== null || own.length === 1);
    plot.seriesOf(id, own[0].unit ?? '').setPast(samples.sort(([a], [b]) => a - b), own[0].labels ?? {}, slice);
  }
}

/** One plot after another, since the station reads its traffic files for each. */
async function loadPast() {
  loading.abort();
  const {signal} = loading = new AbortController();
  const points = choice.satellite ? 600 : Math.max(Math.min(Math.floor(20000 / view.satellites.length), 600), 30);
  for (const plot of plots.values()) plot.remark.textContent = _("Reading the earlier values…");
  for (const [parameter, plot] of plots) {
    const [from, to] = range();
    const query = {parameter, satellite: choice.satellite, from: from.toFixed(3), to: to.toFixed(3),
      points: String(points)};
    const past = plot.missing ? {} : await fetchPast(query, signal);
    if (signal.aborted) return;
    takePast(plot, past.series ?? [], (to - from) / points);
    plot.remark.textContent = past.error ? _("No earlier values: {0}", past.error) : past.notes?.join(' ') ?? '';
    drawPlots();
  }
}

/** @param {Partial<typeof choice>} change */
function choose(change) {
  kept('plots', JSON.stringify(Object.assign(choice, change)));
  part('unzoom').hidden = !choice.zoom;
  length.hidden = Boolean(choice.zoom) || !choice.names.length;
  part('plot-help').hidden = !choice.names.length;
  for (const name of choice.names.filter((one) => !plots.has(one))) addPlot(name);
  /* A new stream ends in a reply, on which the past is loaded. */
  if ('names' in change || 'satellite' in change) {
    watch({parameters: choice.names.join('|'), ...choice.satellite ? {satellite: choice.satellite} : {}});
  } else {
    loadPast();
  }
  drawPlots();
}

/** @param {string} name */
function addPlot(name) {
  const remove = () => {
    plots.delete(name);
    plot.element.remove();
    choose({names: [...plots.keys()]});
  };
  const plot = new Plot(name, {remove, zoom: (start, end) => choose({zoom: [start, end]}), redraw: drawPlots});
  plots.set(name, plot);
  part('plots').append(plot.element);
}

/** @param {Message} message */
export function followTelemetry(message) {
  if (message.type === 'snapshot' && !plotted.length) {
    plotted.append(new Option(_("All"), ''), ...view.satellites.map(({id}) => new Option(id, id)));
    plotted.value = choice.satellite;
  }
  if (message.type === 'reply') {
    for (const [name, plot] of plots) plot.missing = message.missing?.includes(name) ?? false;
    const refused = message.error && message.missing?.length !== plots.size;
    part('plot-trouble').textContent = refused ? _("No new values: {0}.", message.error ?? '') : '';
    loadPast();
  }
  for (const reading of message.values ?? []) plots.get(reading.parameter)?.add(reading);
  drawPlots();
}

async function findParameters() {
  const text = search.value;
  const reply = await post(address('request'), {request: 'search', text});
  const names = reply?.names ?? [], error = reply ? reply.error : _("the run does not answer");
  if (text !== search.value) return;
  part('found').replaceChildren(...names.map((name) => button(name, '', () => {
    search.value = '';
    part('found').replaceChildren();
    choose({names: [...new Set([...choice.names, name])]});
  })), names.length ? '' : make('span', 'quiet', error ? _("No search: {0}.", error) : _("No parameter matches.")));
}

let typing = 0;
for (const kind of ['input', 'focus']) {
  search.addEventListener(kind, () => {
    clearTimeout(typing);
    typing = setTimeout(findParameters, 150);
  });
}
plotted.addEventListener('change', () => choose({satellite: plotted.value}));
length.addEventListener('change', () => choose({length: length.value}));
part('unzoom').addEventListener('click', () => choose({zoom: null}));
length.value = choice.length;
choose(choice);
