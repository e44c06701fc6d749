// Adds up the stacks of the chosen event, range and slice of the pie, and shows them as a table of
// functions and a flame graph.

const LEVELS = ["Processes", "Threads", "Modules", "Functions"];
const SCOPE_KEYS = ["event", "from", "to", "in"];

let threads, parents, functionOf, sums;

const chosenEvent = () => data.events.find(({ name }) => name === setting("event", data.event)) || data.events[0] || { cells: [] };
const chosenPath = () => state.getAll("in").slice(0, LEVELS.length);
const amount = weight => (chosenEvent().estimated ? "~" : "") + (chosenEvent().isTime ? duration : count)(weight);

function keyAt(level, thread, node) {
  const owner = threads.get(thread);
  if (level < 2) return !owner ? "[no thread]" : level ? `${owner.name} (${owner.tid})` : `${owner.process} (${owner.pid})`;
  return data.functions[functionOf[node]][level === 2 ? "module" : "name"];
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
  return rows.filter(row => row.total).sort((a, b) => b.total - a.total);
}

function addUp() {
  const { cells } = chosenEvent(), range = chosenRange(), path = chosenPath();
  const level = Math.min(path.length, LEVELS.length - 1);
  const self = new Float64Array(parents.length), slices = new Map();
  for (let at = 0; at < cells.length; at += 4) {
    const bin = cells[at], thread = cells[at + 1], node = cells[at + 2], weight = cells[at + 3];
    if (bin < 0 ? !isWhole(range) : bin < range.first || bin >= range.end) continue;
    if (!path.every((key, depth) => key === keyAt(depth, thread, node))) continue;
    const key = keyAt(level, thread, node);
    self[node] += weight;
    slices.set(key, (slices.get(key) || 0) + weight);
  }
  const total = self.slice();
  for (let node = parents.length - 1; node > 0; node--) total[parents[node]] += total[node];
  sums = { self, total, ...linkChildren(parents, total), slices, level };
  sums.functions = addUpFunctions();
  $("event").value = chosenEvent().name;
  $("total").textContent = total[0] ? amount(total[0]) + (isWhole(range) ? "" : ", without unsampled time") : "There are no samples here.";
}

function drawFunctions() {
  const typed = setting("filter").toLowerCase(), share = weight => percent(weight, sums.total[0]);
  const rows = sums.functions.filter(row => (row.name + " " + row.module).toLowerCase().includes(typed));
  const columns = [numberColumn("Self", "self", share), numberColumn("Total", "total", share),
    numberColumn(chosenEvent().isTime ? "Time" : "Events", "amount", amount), textColumn("Function", "name", "name"),
    textColumn("Module", "module", "dim")];
  $("shown").textContent = count(rows.length);
  drawTable("functions", columns, rows.map(row => ({ ...row, amount: row.self, share: share(row.self) })),
    { order: data.children ? "-total" : "-self", bodyId: "rows", onChoose: row => change({ search: row.name }) });
}

function hueOf(module) {
  return module === "[kernel]" ? 8 : 25 + [...module].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 210, 0);
}

function drawStacks() {
  const typed = setting("search").toLowerCase();
  const matches = data.functions.map(named => typed !== "" && named.name.toLowerCase().includes(typed));
  const inMatch = new Uint8Array(parents.length);
  let matched = 0;
  for (let node = 1; typed && node < parents.length; node++) {
    inMatch[node] = inMatch[parents[node]] || matches[functionOf[node]];
    matched += inMatch[node] * sums.self[node];
  }
  $("matched").textContent = typed && percent(matched, sums.total[0]) + " matched";
  function look(node) {
    const { name, module } = node ? data.functions[functionOf[node]] : { name: "all", module: "" };
    const detail = `${amount(sums.total[node])}, ${percent(sums.total[node], sums.total[0])}${module && ", in " + module}`;
    const colour = node ? `hsl(${hueOf(module)} var(--frame))` : "var(--line)";
    return { name, detail, colour, className: node && matches[functionOf[node]] ? "match" : "" };
  }
  drawFlame("flame", { parentOf: parents, widths: sums.total, child: sums.child, sibling: sums.sibling, look });
}

// The event "both" is the waits together with the first event, if that is a clock.
function addBothEvent() {
  const [clock] = data.events, waits = data.events.find(({ name }) => name === "off-cpu");
  if (!waits || clock === waits || !clock.isTime) return;
  data.events.push({ name: "both", isTime: true, estimated: clock.estimated || waits.estimated, cells: clock.cells.concat(waits.cells) });
}

function connectProfile() {
  threads = new Map(data.threads.map(thread => [thread.id, thread]));
  parents = new Int32Array(data.nodes.length / 2 + 1);
  functionOf = parents.slice();
  for (let node = 1; node < parents.length; node++) {
    parents[node] = node - data.nodes[2 * node - 2];
    functionOf[node] = data.nodes[2 * node - 1];
  }
  addBothEvent();
  $("event").append(...data.events.map(({ name }) => new Option(name, name)));
  $("event").onchange = () => change({ event: $("event").value, in: chosenPath().slice(0, 2), others: null, "flame.zoom": null });
  connectInput("filter");
  connectInput("search");
  addPart(SCOPE_KEYS, addUp);
  addPart([...SCOPE_KEYS, "others"], drawPie);
  addPart([...SCOPE_KEYS, "filter", ...tableKeys("functions")], drawFunctions);
  addPart([...SCOPE_KEYS, "search", "flame.zoom"], drawStacks);
}
