// What all parts of the page use. Names come from a profiled program: set them only as text.
"use strict";

const $ = id => document.getElementById(id);
let data; // what core/export/html wrote

function make(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text || "";
  element.className = className || "";
  return element;
}

// `key` finds the button again after the page has been redrawn, so that it keeps the focus.
function button(text, key, onclick, className) {
  const element = make("button", text, className);
  element.dataset.key = key;
  element.onclick = onclick;
  return element;
}

function swatch(colour) {
  const element = make("i", "", "swatch");
  element.style.background = colour;
  return element;
}

function prefixed(value, base, prefixes) {
  let step = 0;
  for (; Math.abs(value) >= base && step + 1 < prefixes.length; step++) value /= base;
  return Number(value.toPrecision(Math.abs(value) >= 1000 ? 6 : 3)) + prefixes[step];
}

const duration = ns => prefixed(ns, 1000, [" ns", " µs", " ms", " s"]);
const count = value => value.toLocaleString("en");
const asPercent = pct => pct.toFixed(1) + "%";
const percent = (part, whole) => asPercent(whole ? 100 * part / whole : 0);
const signed = format => value => (value > 0 ? "+" : "") + format(value);
const moment = ns => (ns / 1e9).toFixed(data.to - data.from < 1e8 ? 6 : 3) + " s";
const threadName = row => row.tid === null ? row.comm : `${row.comm} (${row.tid})`;

// Gives one of the views that the page has, in the form of `--format json`.
const tableOf = name => data.tables.find(table => table.view === name) || { rows: [], notes: [], estimated: [] };

// Lists the notes of some tables, apart from those that the top of the page has.
function showNotes(id, ...tables) {
  const notes = new Set(tables.flatMap(table => table.notes));
  $(id).replaceChildren(...[...notes].filter(note => !data.notes.includes(note)).map(note => make("li", note)));
}
