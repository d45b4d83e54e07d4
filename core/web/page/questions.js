/* The run's questions, and the dialog in which the operator answers one or confirms an abort. */
import {view} from './link.js';
import {complain, give, user} from './orders.js';
import {_, button, entry, fillList, find, holdStill, make, part, tag, whose, word} from './parts.js';

/** @typedef {import('./parts.js').Question} Question */

const dialog = find('dialog', HTMLDialogElement), whom = find('whom', HTMLSelectElement);
const reason = find('reason', HTMLInputElement), typed = find('typed', HTMLInputElement);
const signature = find('signature', HTMLInputElement);
/** @type {Record<string, string>} the choices that come with a text, and what that is */
const TYPED = {value: _("Value"), command: _("To send a command first: NAME ARGUMENT=VALUE")};
/** @type {Record<string, string>} */
const KINDS = {hazardous: _("hazardous"), unconfigured: _("no criteria"), prompt: _("prompt"), pause: _("failed"),
  proposal: _("proposal"), doubt: _("in doubt"), reboot: _("in doubt"), value: _("needs a value"),
  first_person: _("needs two people"), second_person: _("needs a second person")};

/** @type {Question[]} those in the dialog */
let asked = [];
/** @type {?Question} one that got a value or a command, and may come again */
let answered = null;

/** @param {string} text */
function warn(text) {
  part('dialog-warning').textContent = text;
  part('dialog-warning').hidden = !text;
}

/**
 * What the choice still lacks. Stopping never waits for a name.
 * @param {string} choice
 */
function lacking(choice) {
  if (choice in TYPED && !typed.value.trim()) return typed;
  const named = user.value.trim() || document.body.classList.contains('signed-in');
  return named || ['no', 'abort'].includes(choice) ? null : signature;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Record<string, string>} meanings of the choices
 * @param {(choice: string) => void} choose
 */
function ask(title, text, meanings, choose) {
  part('dialog-title').textContent = title;
  part('dialog-text').textContent = text;
  part('several').hidden = true;
  warn('');
  reason.value = typed.value = '';
  signature.value = user.value;
  const typing = Object.keys(meanings).find((choice) => choice in TYPED);
  part('typing').hidden = !typing;
  part('typing-name').textContent = TYPED[typing ?? ''] ?? '';
  [asked, answered] = [[], null];
  part('choices').replaceChildren(...Object.entries(meanings).flatMap(([choice, meaning]) => {
    const element = button(choice === 'value' ? _("enter value") : word(choice), '', () => {
      const field = lacking(choice);
      if (field === signature) warn(_("Type your name first. It goes into the record with your answer."));
      if (field) return field.focus();
      dialog.close();
      return choose(choice);
    });
    element.value = choice;
    holdStill(element);
    return [element, make('span', 'quiet', meaning)];
  }));
  dialog.showModal();
  if (typing === 'value') typed.focus();
}

/** @param {Question[]} group */
const named = (group) => (group.length > 1 ? _("{0} satellites", group.length) : whose(group[0]));

/** @param {Question[]} group satellites that ask the same, the oldest first */
function answer(group) {
  const [first] = group, several = group.length > 1;
  /** @param {string} text */
  const located = (text) => (first.step ? _("{0} at {1}", text, first.step) : text);
  const title = several ? _("{0} satellites ask", group.length) : _("{0} asks", whose(first));
  ask(located(title), first.text, first.meanings, (choice) => {
    /** @type {Record<string, string>} */
    const text = choice in TYPED ? {value: typed.value} : {};
    /* Also for those that another has answered meanwhile: the run's refusal says who, and how. */
    const chosen = group.filter((one) => ['', whose(one)].includes(whom.value));
    answered = choice in TYPED ? chosen[0] : null;
    give(located(_("“{0}” for {1}", word(choice), named(chosen))),
      ...chosen.map(({satellite, question}) =>
        ({request: 'answer', satellite, question, choice, reason: reason.value, ...text})));
  });
  asked = group;
  whom.replaceChildren(new Option(_("All {0} of them", group.length), ''),
    ...group.map(whose).sort().map((id) => new Option(_("{0} alone", id), id)));
  whom.value = whose(first);
  part('several').hidden = !several;
}

/** @param {?string} satellite */
export function confirmAbort(satellite) {
  const title = _("Abort {0}", satellite ?? _("all satellites"));
  ask(_("{0}?", title), '', {abort: _("Stops the procedure, and runs its cleanup.")},
    () => give(title, {request: 'abort', satellite, reason: reason.value}));
}

/** Tells an operator who is still deciding that it has been decided. */
function followDialog() {
  const waiting = new Set(view.questions.map((one) => `${one.question} ${one.satellite}`));
  const gone = dialog.open ? asked.filter((one) => !waiting.has(`${one.question} ${one.satellite}`)) : [];
  if (gone.length && gone.length === asked.length) {
    dialog.close();
    complain(_("The question of {0}", named(gone)),
      _("no longer waiting, and not by your answer. See “Who did what”."));
  } else if (gone.length) {
    warn(_("Decided meanwhile. Yours will not count for: {0}. See “Who did what”.", gone.map(whose).join(', ')));
  }
}

export function showQuestions() {
  /** @type {Map<string, Question[]>} */
  const groups = new Map();
  for (const one of view.questions) {
    const key = JSON.stringify([one.kind, one.step, one.text, one.choices]);
    groups.set(key, [...groups.get(key) ?? [], one]);
  }
  part('asking').hidden = !groups.size;
  fillList('questions', [...groups.values()], (group) => entry(
    [make('b', '', whose(group[0])), group.length > 1 ? _("and {0} more", group.length - 1) : '',
      make('bdi', 'quiet', group[0].step), tag('asking', KINDS[group[0].kind] ?? group[0].kind)],
    group[0].text, button(_("Answer…"), 'acting', () => answer(group))));
  followDialog();
  const again = view.questions.find((one) => one.satellite === answered?.satellite &&
    one.step === answered.step && one.question !== answered.question);
  if (again && !dialog.open) answer([again]);
}

typed.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || event.isComposing) return;
  event.preventDefault();
  [...part('choices').querySelectorAll('button')].find((one) => one.value in TYPED)?.click();
});
signature.addEventListener('input', () => {
  user.value = signature.value;
  user.dispatchEvent(new Event('input'));
});
part('back').addEventListener('click', () => dialog.close());
addEventListener('pointerdown', () => answered = null);
