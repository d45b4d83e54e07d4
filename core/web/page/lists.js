/* The totals, the satellites' rows, and the lists of alarms, failures and actions. */
import {view} from './link.js';
import {give} from './orders.js';
import {_, button, count, entry, fillList, find, make, part, seconds, setText, span, tag, timeOfDay, whose,
  word} from './parts.js';

/** @typedef {import('./parts.js').Satellite} Satellite */

/** @param {string} at */
const when = (at) => make('span', 'quiet', timeOfDay(seconds(at)));

export function showAlarms() {
  const {list, count: all, unacknowledged} = view.alarms;
  find('acknowledge', HTMLButtonElement).disabled = !unacknowledged;
  /* The latest value changes too often to make a new entry for. */
  fillList('alarms', list.map((alarm) => ({...alarm, course: ''})), (alarm) => {
    const tone = alarm.acknowledged ? 'quiet' : alarm.level === 'alarm' ? 'trouble' : 'warning';
    const acknowledge = () => give(_("Acknowledge {0} of {1}", alarm.title, whose(alarm)),
      {request: 'acknowledge', satellite: alarm.satellite, alarm: alarm.name});
    const element = entry([tag(tone, word(alarm.level)), make('b', '', whose(alarm)), when(alarm.at),
      alarm.acknowledged ? _("acknowledged") : alarm.active ? '' : word('cleared')],
    alarm.text.includes(alarm.name) ? alarm.text : `${alarm.title}: ${alarm.text}`,
    ...alarm.acknowledged ? [] : [button(_("Acknowledge"), 'acting', acknowledge)]);
    element.append(make('bdi', 'course'));
    return element;
  });
  part('alarms').querySelectorAll('.course').forEach((element, i) => setText(element, list[i].course));
  setText(part('more-alarms'), all > list.length ? _("and {0} more", all - list.length) : '');
}

export function showFailures() {
  fillList('failures', view.failures, ({later, ...failure}) => entry(
    [tag(later ? 'quiet' : 'trouble', word(failure.verdict)),
      later ? tag(later === 'pass' ? 'good' : 'quiet', later === 'pass' ? _("passed later") : _("tried again")) : '',
      make('b', '', whose(failure)), make('bdi', '', failure.step), when(failure.at)], failure.reason));
}

export function showActions() {
  fillList('actions', view.actions, ({what, subject, whom, step, user, reason, at}) => entry(
    [tag('busy', word(what)), make('bdi', '', subject), make('b', '', whom), make('bdi', '', step), when(at)],
    reason ? _("By {0}: {1}", user, reason) : _("By {0}", user)));
}

export function showTotals() {
  const satellites = view.satellites.filter((one) => !one.equipment);
  const running = satellites.filter((one) => !one.finished).length;
  /** @type {[string, number, string][]} */
  const totals = [[_("passed"), count(satellites, 'pass'), 'good'],
    [_("failed"), count(satellites, 'fail', 'error'), 'trouble'],
    [word('unproven'), count(satellites, 'unproven'), 'warning'],
    [word('unjudged'), count(satellites, 'unjudged'), 'busy'],
    [_("not run or skipped"), count(satellites, 'not_run', 'skipped'), 'warning'],
    [_("new alarms"), view.alarms.unacknowledged, 'trouble']];
  part('totals').replaceChildren(
    make('li', '', make('b', '', _("{0} of {1}", running, satellites.length)), _("satellites running")),
    ...totals.map(([label, number, tone]) =>
      make('li', number ? tone : 'zero', make('b', '', number.toLocaleString('en')), label)));
}

/** @type {Record<string, string>} */
const STATE_TONES = {asking: 'asking', paused: 'warning', stopped: 'warning',
  'not safe': 'trouble', complete: 'good', starting: 'quiet'};

/**
 * Having come to its last row does not make a satellite good.
 * @param {Satellite} satellite
 * @returns {[string, string]} words and a tone
 */
function stateOf(satellite) {
  const {state, finished, pending, stopping} = satellite;
  if (!finished) {
    const text = pending ? _("{0}, {1} pending", word(state), word(pending))
      : stopping ? _("{0}, in cleanup", word(state)) : word(state);
    return [text, STATE_TONES[state] ?? (pending || stopping ? 'warning' : 'busy')];
  }
  if (satellite.equipment) return [_("released"), 'quiet'];
  if (count([satellite], 'fail', 'error')) return [state === 'complete' ? _("failed") : word(state), 'trouble'];
  if (state === 'complete' && count([satellite], 'skipped', 'not_run')) return [_("incomplete"), 'warning'];
  return [word(state), STATE_TONES[state] ?? 'quiet'];
}

/** A satellite's row keeps its elements, so that a click is not lost to an update. */
export class Row {
  /** @param {string} id */
  constructor(id) {
    this.state = tag('quiet', '');
    this.filled = make('span', '');
    this.step = make('td', '');
    this.numbers = [0, 1, 2, 3].map(() => make('td', 'number'));
    this.element = make('tr', '', make('td', '', make('bdi', 'name', id)), make('td', '', this.state), this.step,
      make('td', '', make('span', 'meter', this.filled)), ...this.numbers);
  }

  /**
   * @param {Satellite} satellite
   * @param {number} now
   */
  show(satellite, now) {
    const failed = count([satellite], 'fail', 'error');
    const [state, tone] = stateOf(satellite);
    this.state.className = `tag ${tone}`;
    this.filled.className = failed ? 'trouble' : tone;
    this.filled.style.width = `${100 * satellite.progress}%`;
    this.step.title = satellite.step;
    this.numbers[3].classList.toggle('trouble', failed > 0);
    const left = satellite.until === '0' ? '' : span(seconds(satellite.until) - now);
    const age = satellite.finished ? '' : satellite.heard === '0' ? word('none')
      : span(now - seconds(satellite.heard));
    const texts = satellite.equipment ? [state, _("Equipment"), '', age, '', '']
      : [state, satellite.step, left, age, String(count([satellite], 'pass')), String(failed)];
    [this.state, this.step, ...this.numbers].forEach((element, i) => setText(element, texts[i]));
  }
}
