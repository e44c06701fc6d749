// Shows the source and the assembly of the hottest functions, if the report was made with them.

const CONTEXT_INSTRUCTIONS = 6;
const HOT_PCT = 1;

const listedFunctions = () => data.tables.filter(({ view }) => view.startsWith("source ")).map(({ view }) => view.slice("source ".length));
const shareColumn = (heading, key) => numberColumn(heading, key, pct => pct ? asPercent(pct) : "");
const totalColumn = { ...shareColumn("Total", "total_pct"), className: "number total" };
const withHeat = row => ({ ...row, className: row.total_pct >= HOT_PCT ? "hot" : "" });

// Puts one row in place of each long stretch of instructions that has no samples.
function foldCold(rows) {
  const isNear = at => rows.slice(Math.max(at - CONTEXT_INSTRUCTIONS, 0), at + CONTEXT_INSTRUCTIONS + 1).some(row => row.total_pct || row.loop_pct);
  const shown = [];
  let hidden = 0;
  rows.forEach((row, at) => {
    hidden = isNear(at) ? 0 : hidden + 1;
    if (hidden > 1) shown.pop();
    shown.push(hidden > 1 ? { text: `… ${hidden} instructions without samples`, className: "dim" } : row);
  });
  return shown;
}

function drawAssembly(assembly) {
  const rows = assembly.rows.map(row => ({ ...withHeat(row), place: row.file && `${row.file}:${row.line}` }));
  const columns = [shareColumn("Self", "self_pct"), totalColumn, shareColumn("Loop", "loop_pct"),
    textColumn("Address", "address", "dim address"), textColumn("Jump", "jumps", "jumps"), textColumn("Instruction", "text"),
    textColumn("Line", "place", "dim"), textColumn("Inlined", "inlined", "dim"), textColumn("Source", "source")];
  drawTable("assembly", columns.filter(({ key }) => rows.some(row => row[key])), state.has("all-instructions") ? rows : foldCold(rows),
    { keepsOrder: true, onChoose: row => listedFunctions().includes(row.callee) && change({ function: row.callee }) });
}

// Scrolls a table to its hottest row, and makes that the one that Tab reaches.
function showHottest(id) {
  const lines = [...$(id).querySelectorAll("tbody tr")], heat = line => parseFloat(line.firstChild.textContent) || 0;
  const hottest = lines.reduce((best, line) => heat(line) > heat(best) ? line : best, lines[0]);
  if (!hottest) return;
  lines[0].tabIndex = -1;
  hottest.tabIndex = 0;
  $(id).firstChild.scrollTop = hottest.offsetTop - $(id).firstChild.clientHeight / 2;
}

function drawCode() {
  const name = listedFunctions().find(each => each === setting("function")) || listedFunctions()[0];
  const source = tableOf("source " + name), assembly = tableOf("assembly " + name);
  const columns = [shareColumn("Self", "self_pct"), totalColumn, numberColumn("Line", "line", String),
    textColumn("Source of " + [...new Set(source.rows.map(row => row.file))].join(", "), "text")];
  $("function").value = name;
  drawTable("source", columns, source.rows.map(withHeat), { keepsOrder: true });
  drawAssembly(assembly);
  for (const [id, table] of [["source", source], ["assembly", assembly]]) {
    $(id).hidden = !table.rows.length;
    showHottest(id);
  }
  showNotes("code-notes", source, assembly);
}

function connectCode() {
  $("code").hidden = !data.withSource;
  if (!listedFunctions().length) {
    $("code-notes").append(make("li", "No function of the program has enough samples to be shown."));
    return;
  }
  $("function").append(...listedFunctions().map(name => new Option(name, name)));
  $("function").onchange = () => change({ function: $("function").value });
  connectInput("all-instructions");
  addPart(["function", "all-instructions"], drawCode);
}
