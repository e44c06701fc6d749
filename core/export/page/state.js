// What the reader has chosen lives in the URL's fragment, so Back, reload and links all work.

let state = new URLSearchParams(location.hash.slice(1));
let lastSeries = null;
const parts = [];

const setting = (key, usual = "") => state.has(key) ? state.get(key) : usual;

// Anyone can edit a URL, so a number that is out of range gives the usual one.
function numberSetting(key, usual, most) {
  const value = Number(setting(key, NaN));
  return Number.isInteger(value) && value >= 0 && value <= most ? value : usual;
}

// `draw` is called at the start, and again when one of the settings that `keys` gives has changed.
function addPart(keys, draw) {
  parts.push({ keys, draw, drawnFor: null });
}

function redraw() {
  const focused = document.activeElement, section = focused.closest("section, nav");
  const holder = focused.parentElement && focused.parentElement.closest("[id]");
  for (const part of parts) {
    const wanted = JSON.stringify(part.keys.map(key => state.getAll(key)));
    if (wanted !== part.drawnFor) part.draw();
    part.drawnFor = wanted;
  }
  if (!section || focused.checkVisibility()) return;
  const usable = (within, selector) => [...within.querySelectorAll(selector)].filter(each => each.checkVisibility());
  const next = usable(section, "[data-key]").find(each => each.dataset.key === focused.dataset.key) ||
    [holder, section].flatMap(within => usable(within, "button:not([tabindex='-1']), input, [tabindex='0']"))[0];
  if (next) next.focus({ preventScroll: true });
}

// A value is a text, a list of texts, or null to remove the setting. Changes that follow each other
// in one `series`, such as the letters of a word, make one step of the history.
function change(changes, series = null) {
  const before = state.toString();
  for (const [key, value] of Object.entries(changes)) {
    state.delete(key);
    for (const each of value === null || value === "" ? [] : [value].flat()) state.append(key, each);
  }
  state.sort();
  if (state.toString() === before) return;
  history[series && series === lastSeries ? "replaceState" : "pushState"](null, "", "#" + state);
  lastSeries = series;
  redraw();
}

function followHistory() {
  state = new URLSearchParams(location.hash.slice(1));
  lastSeries = null;
  redraw();
}

// Ties a text field or a check box to the setting that has its id as the name.
function connectInput(id) {
  const input = $(id), isBox = input.type === "checkbox";
  input.oninput = () => change({ [id]: isBox ? (input.checked ? "yes" : null) : input.value }, isBox ? null : id);
  addPart([id], () => {
    if (isBox) input.checked = state.has(id);
    else if (input.value !== setting(id)) input.value = setting(id);
  });
}
