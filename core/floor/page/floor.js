// Keeps the front page current, and helps with forms. The service makes the markup, with users' text already escaped.

/** @param {string} id */
function part(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

// Replacing a link between the press and the release would lose the click.
let pressed = false;
addEventListener('pointerdown', () => (pressed = true));
for (const name of ['pointerup', 'pointercancel', 'blur']) addEventListener(name, () => (pressed = false));

/**
 * @param {string} id names both the element and its address
 * @param {number} periodMs
 * @param {(stale: boolean) => void} mark
 */
async function follow(id, periodMs, mark) {
    for (let shown = ''; ; await new Promise((resolve) => setTimeout(resolve, document.hidden ? 5000 : periodMs))) {
        const patience = new AbortController();
        setTimeout(() => patience.abort(), 3000);
        const reply = await fetch(`/${id}`, { signal: patience.signal }).catch(() => null);
        if (reply?.status === 401) return location.reload();
        const markup = reply?.ok ? await reply.text().catch(() => null) : null;
        part(id).classList.toggle('stale', markup === null);
        mark(markup === null);
        if (markup !== null && markup !== shown && !pressed && !part(id).querySelector('details[open]'))
            part(id).innerHTML = shown = markup;
    }
}

if (document.getElementById('live')) {
    follow('live', 300, (stale) => (part('lost').hidden = !stale));
    follow('idle', 2000, () => {});
}

document.getElementById('back')?.addEventListener('click', () => history.back());

for (const button of document.querySelectorAll('button.toggle'))
    button.addEventListener('click', () => {
        const boxes = [...(button.closest('fieldset')?.querySelectorAll('input') ?? [])];
        const all = boxes.every((box) => box.checked);
        for (const box of boxes) box.checked = !all;
    });
export {};
