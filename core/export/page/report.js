// Draws what page_data.c wrote. Names come from a profiled program: set them only as text.
"use strict";

const LEVELS = ["Processes", "Threads", "Modules", "Functions"];
const STATES = ["running", "runnable", "lock", "blocked"];
const MOST_SLICES = 9;
const MOST_ROWS = 300;
const NARROWEST_FRAME = 0.001;
const FRAME_HEIGHT = 19;

const $ = id => document.getElementById(id);
const view = { first: 0, end: 0, path: [], sort: "self", descending: true, zoom: 0 };
let data, threads, parents, functionOf, sums;

function make(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text || "";
  element.className = className || "";
  return element;
}

function swatch(colour) {
  const element = make("i", "", "swatch");
  element.style.background = colour;
  return element;
}

function prefixed(value, base, prefixes) {
  let step = 0;
  for (; value >= base && step + 1 < prefixes.length; step++) value /= base;
  return Number(value.toPrecision(value >= 1000 ? 6 : 3)) + prefixes[step];
}

const duration = ns => prefixed(ns, 1000, [" ns", " µs", " ms", " s"]);
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(1) + "%";
const chosen = () => data.events[$("event").selectedIndex] || { cells: [] };
const amount = weight => (chosen().estimated ? "~" : "") + (chosen().isTime ? duration(weight) : weight.toLocaleString("en"));
const isWhole = () => view.first === 0 && view.end === data.bins;
const timeOf = bin => data.from + (data.to - data.from) * bin / data.bins;
const moment = ns => (ns / 1e9).toFixed(data.to - data.from < 1e8 ? 6 : 3) + " s";

function quantity(value, unit) {
  if (unit === "ns/s") return percent(value, 1e9);
  if (unit.startsWith("bytes")) return prefixed(value, 1024, [" ", " K", " M", " G", " T"]) + unit.replace("bytes", "B");
  return prefixed(value, 1000, ["", "k", "M", "G", "T"]) + (unit.length <= 2 ? unit : unit.endsWith("/s") ? "/s" : "");
}

function keyAt(level, thread, node) {
  const owner = threads.get(thread);
  if (level < 2) return !owner ? "[no thread]" : level ? `${owner.name} (${owner.tid})` : `${owner.process} (${owner.pid})`;
  return data.functions[functionOf[node]][level === 2 ? "module" : "name"];
}

// Adds up the cells that lie in the range and on the pie's path. A node always comes after its parent.
function addUp() {
  const { cells } = chosen();
  const level = Math.min(view.path.length, LEVELS.length - 1);
  const self = new Float64Array(parents.length);
  const slices = new Map();
  for (let at = 0; at < cells.length; at += 4) {
    const bin = cells[at], thread = cells[at + 1], node = cells[at + 2], weight = cells[at + 3];
    if (bin < 0 ? !isWhole() : bin < view.first || bin >= view.end) continue;
    if (!view.path.every((key, depth) => key === keyAt(depth, thread, node))) continue;
    const key = keyAt(level, thread, node);
    self[node] += weight;
    slices.set(key, (slices.get(key) || 0) + weight);
  }
  const total = self.slice();
  const child = new Int32Array(parents.length), sibling = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    if (!total[node]) continue;
    total[parents[node]] += total[node];
    sibling[node] = child[parents[node]];
    child[parents[node]] = node;
  }
  sums = { self, total, child, sibling, slices, level };
  sums.functions = addUpFunctions();
}

// A function that recurses counts once for a stack.
function addUpFunctions() {
  const rows = data.functions.map(named => ({ ...named, self: 0, total: 0, open: 0 }));
  for (const todo = sums.child[0] ? [sums.child[0]] : []; todo.length;) {
    const node = todo.pop(), row = rows[functionOf[Math.abs(node)]];
    if (node < 0) {
      row.open--;
      continue;
    }
    row.self += sums.self[node];
    if (!row.open++) row.total += sums.total[node];
    todo.push(...[sums.sibling[node], -node, sums.child[node]].filter(Boolean));
  }
  return rows.filter(row => row.total);
}

function drillTo(path) {
  view.path = path;
  view.zoom = 0;
  update();
}

function wedge(from, to) {
  const point = (turn, radius) => `${radius * Math.sin(2 * Math.PI * turn)} ${-radius * Math.cos(2 * Math.PI * turn)}`;
  const end = Math.min(to, from + 0.9999), large = Number(end - from > 0.5);
  const path = document.createElementNS($("pie").namespaceURI, "path");
  path.setAttribute("d", `M${point(from, 49)}A49 49 0 ${large} 1 ${point(end, 49)}L${point(end, 27)}A27 27 0 ${large} 0 ${point(from, 27)}Z`);
  return path;
}

function drawPie() {
  const all = [...sums.slices].sort((a, b) => b[1] - a[1]), whole = sums.total[0];
  const rest = all.splice(MOST_SLICES);
  if (rest.length) all.push([`${rest.length} others`, rest.reduce((sum, [, weight]) => sum + weight, 0)]);
  $("pie-title").textContent = LEVELS[sums.level];
  $("pie").replaceChildren();
  $("legend").replaceChildren();
  let before = 0;
  all.forEach(([key, weight], index) => {
    const colour = index < MOST_SLICES ? `hsl(${205 + index * 137.5} var(--slice))` : "var(--dim)";
    const path = wedge(before / whole, (before += weight) / whole), entry = make("button");
    path.style.fill = colour;
    entry.title = `${key}: ${amount(weight)}`;
    entry.append(swatch(colour), make("span", key, "grow"), percent(weight, whole));
    if (index < MOST_SLICES) path.onclick = entry.onclick = () => drillTo([...view.path.slice(0, sums.level), key]);
    $("pie").append(path);
    $("legend").append(entry);
  });
  $("crumbs").replaceChildren(...["All", ...view.path].map((key, depth) => {
    const crumb = make("button", key);
    crumb.onclick = () => drillTo(view.path.slice(0, depth));
    return crumb;
  }));
  $("total").textContent = whole ? amount(whole) + (isWhole() ? "" : ", without unsampled time") : "There are no samples here.";
}

function drawTable() {
  const typed = $("filter").value.toLowerCase(), key = view.sort === "amount" ? "self" : view.sort;
  const rows = sums.functions.filter(row => (row.name + " " + row.module).toLowerCase().includes(typed));
  rows.sort((a, b) => (view.descending ? -1 : 1) * (a[key] < b[key] ? -1 : Number(a[key] > b[key])) || b.total - a.total);
  $("shown").textContent = rows.length > MOST_ROWS ? `${MOST_ROWS} of ${rows.length}` : rows.length;
  $("rows").replaceChildren(...rows.slice(0, MOST_ROWS).map(row => {
    const line = make("tr"), share = percent(row.self, sums.total[0]);
    line.append(...[share, percent(row.total, sums.total[0]), amount(row.self), row.name, row.module].map(text => make("td", text)));
    line.style.setProperty("--share", share);
    line.title = row.name;
    line.onclick = () => {
      $("search").value = row.name;
      drawFlame();
    };
    return line;
  }));
  for (const heading of document.querySelectorAll("th")) {
    heading.ariaSort = heading.dataset.key !== view.sort ? null : view.descending ? "descending" : "ascending";
    if (heading.dataset.key === "amount") heading.textContent = chosen().isTime ? "Time" : "Events";
  }
}

function hueOf(module) {
  return module === "[kernel]" ? 8 : 25 + [...module].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 210, 0);
}

function drawFlame() {
  const typed = $("search").value.toLowerCase();
  const matches = data.functions.map(named => typed !== "" && named.name.toLowerCase().includes(typed));
  const inMatch = new Uint8Array(parents.length);
  let matched = 0, deepest = 0;
  for (let node = 1; typed && node < parents.length; node++) {
    inMatch[node] = inMatch[parents[node]] || matches[functionOf[node]];
    matched += inMatch[node] * sums.self[node];
  }
  $("matched").textContent = typed && percent(matched, sums.total[0]) + " matched";

  const frames = document.createDocumentFragment();
  function draw(node, depth, left, width, className) {
    const { name, module } = node ? data.functions[functionOf[node]] : { name: "all", module: "" };
    const frame = make("div", name, `frame ${className} ${node && matches[functionOf[node]] ? "match" : ""}`);
    frame.title = `${name}\n${module} ${amount(sums.total[node])}, ${percent(sums.total[node], sums.total[0])}`;
    frame.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${depth * FRAME_HEIGHT}px;` +
      `background:${node ? `hsl(${hueOf(module)} var(--frame))` : "var(--line)"}`;
    frame.onclick = () => {
      view.zoom = node;
      drawFlame();
    };
    frames.append(frame);
    deepest = Math.max(deepest, depth);
  }
  const zoom = sums.total[view.zoom] ? view.zoom : 0, above = [];
  for (let node = zoom; node; node = parents[node]) above.unshift(parents[node]);
  above.forEach((node, depth) => draw(node, depth, 0, 1, "above"));
  for (const todo = sums.total[0] ? [[zoom, above.length, 0]] : []; todo.length;) {
    const [node, depth, start] = todo.pop(), children = [];
    draw(node, depth, start, sums.total[node] / sums.total[zoom], "");
    for (let child = sums.child[node]; child; child = sums.sibling[child]) {
      if (sums.total[child] >= NARROWEST_FRAME * sums.total[zoom]) children.push(child);
    }
    children.sort((a, b) => sums.total[b] - sums.total[a]).reduce((left, child) => {
      todo.push([child, depth + 1, left]);
      return left + sums.total[child] / sums.total[zoom];
    }, start);
  }
  $("flame").style.height = (deepest + 1) * FRAME_HEIGHT + "px";
  $("flame").replaceChildren(frames);
}

// `bars` gives a bin's stacked [colour, share] pairs, and `figure` what stands at the right.
function addLane(name, bars, figure) {
  const lane = make("div", "", "lane"), plot = make("div", "", "plot"), canvas = make("canvas"), label = make("span", name);
  const style = getComputedStyle(document.body), context = canvas.getContext("2d");
  const colours = new Map([...STATES, "asleep", "counter"].map(state => [state, style.getPropertyValue("--" + state)]));
  canvas.width = data.bins;
  canvas.height = 40;
  for (let bin = 0; bin < data.bins; bin++) {
    let top = canvas.height;
    for (const [colour, share] of bars(bin)) {
      context.fillStyle = colours.get(colour);
      context.fillRect(bin, top -= share * canvas.height, 1, share * canvas.height);
    }
  }
  label.title = name;
  plot.append(canvas);
  lane.append(label, plot, make("span"));
  lane.figure = figure;
  $("lanes").append(lane);
}

function meanInRange(valueAt) {
  const values = Array.from({ length: view.end - view.first }, (_, index) => valueAt(view.first + index)).filter(value => value !== null);
  return values.length ? values.reduce((sum, value) => sum + value) / values.length : NaN;
}

function drawLanes() {
  const width = STATES.length + 1;
  $("lanes").replaceChildren();
  for (const { name, tid, states } of data.threads.filter(thread => thread.states.length)) {
    addLane(`${name} (${tid})`, bin => {
      const parts = STATES.map((state, index) => [state, states[bin * width + index] / 100]);
      return [...parts, ["asleep", Math.max(parts.reduce((rest, [, share]) => rest - share, states[bin * width + width - 1] / 100), 0)]];
    }, () => percent(meanInRange(bin => states[bin * width]), 100));
  }
  const { cells } = chosen(), weights = new Float64Array(data.bins);
  for (let at = 0; at < cells.length; at += 4) if (cells[at] >= 0) weights[cells[at]] += cells[at + 3];
  const heaviest = Math.max(...weights);
  if (!$("lanes").childElementCount) addLane("Samples", bin => [["running", weights[bin] / heaviest]], () => "");
  for (const { name, of, unit, values } of $("with-counters").checked ? data.counters : []) {
    const most = unit === "%" ? Math.max(100, ...values) : Math.max(...values);
    addLane(of ? `${name} of ${of}` : name, bin => values[bin] === null ? [] : [["counter", values[bin] / most], ["asleep", 1 - values[bin] / most]], () => {
      const mean = meanInRange(bin => values[bin]);
      return isNaN(mean) ? "?" : quantity(mean, unit);
    });
  }
  drawRange();
}

function drawRange() {
  const { style } = $("lanes");
  style.setProperty("--marked", isWhole() ? "none" : "''");
  style.setProperty("--left", 100 * view.first / data.bins + "%");
  style.setProperty("--right", 100 - 100 * view.end / data.bins + "%");
  $("range").textContent = `${moment(timeOf(view.first))} to ${moment(timeOf(view.end))}`;
  $("whole").hidden = isWhole();
  for (const lane of $("lanes").children) lane.lastChild.textContent = lane.figure();
}

function update() {
  addUp();
  drawRange();
  drawPie();
  drawTable();
  drawFlame();
}

function selectAll() {
  view.first = 0;
  view.end = data.bins;
  update();
}

function beginDrag(down) {
  const plot = down.target.closest(".plot");
  if (!plot || down.button) return;
  const box = plot.getBoundingClientRect();
  const binAt = pointer => Math.max(0, Math.min(data.bins - 1, Math.floor(data.bins * (pointer.clientX - box.left) / box.width)));
  plot.setPointerCapture(down.pointerId);
  plot.onpointermove = move => {
    view.first = Math.min(binAt(down), binAt(move));
    view.end = Math.max(binAt(down), binAt(move)) + 1;
    drawRange();
  };
  plot.onlostpointercapture = () => {
    plot.onpointermove = null;
    update();
  };
}

function connect() {
  $("lanes").onpointerdown = beginDrag;
  $("whole").onclick = selectAll;
  $("filter").oninput = drawTable;
  $("search").oninput = drawFlame;
  $("with-counters").onchange = matchMedia("(prefers-color-scheme: dark)").onchange = drawLanes;
  $("event").onchange = () => {
    drawLanes();
    drillTo(view.path.slice(0, 2));
  };
  for (const heading of document.querySelectorAll("th")) {
    heading.onclick = () => {
      view.descending = view.sort === heading.dataset.key ? !view.descending : heading.cellIndex < 3;
      view.sort = heading.dataset.key;
      drawTable();
    };
  }
}

function drawHead() {
  document.title = "lanetop: " + data.target;
  $("target").textContent = data.target;
  $("facts").textContent = [duration(data.to - data.from), data.host, data.date].filter(Boolean).join(" · ");
  $("findings").append(...data.findings.map(text => make("li", text)));
  $("notes").append(...data.notes.map(text => make("li", text)));
  $("caveats").hidden = !data.notes.length;
  $("caveats").firstChild.textContent = `What is lost, estimated or not permitted (${data.notes.length})`;
  $("event").append(...data.events.map(({ name }) => new Option(name, name, false, name === data.event)));
  $("states").append(...STATES.flatMap(state => [swatch(`var(--${state})`), state]), swatch("var(--asleep)"), "sleeping");
  $("ruler").append(...Array.from({ length: 8 }, (_, index) => make("span", moment(timeOf(index * data.bins / 8)))));
}

async function load() {
  const text = atob($("data").textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  data = await new Response(new Blob([bytes]).stream().pipeThrough(new window.DecompressionStream("gzip"))).json();
  threads = new Map(data.threads.map(thread => [thread.id, thread]));
  parents = new Int32Array(data.nodes.length / 2 + 1);
  functionOf = parents.slice();
  for (let node = 1; node < parents.length; node++) {
    parents[node] = node - data.nodes[2 * node - 2];
    functionOf[node] = data.nodes[2 * node - 1];
  }
  view.end = data.bins;
  drawHead();
  connect();
  drawLanes();
  update();
}

load();
