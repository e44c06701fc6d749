// Shows what changed against a baseline: in sentences, as a differential flame graph, and in tables.

const FULL_COLOUR_PCT = 50; // A branch that has changed by this much has the strongest colour.

function differenceGraph(rows, format, isNoise) {
  const [from, to] = data.byShare ? ["before_pct", "after_pct"] : ["before", "after"];
  const parentOf = [0], widths = [0], path = [0], root = { symbol: "all", before: 0, after: 0, noise: isNoise };
  for (const row of rows) {
    parentOf.push(path[row.depth]);
    path[row.depth + 1] = widths.push(row[from] + row[to]) - 1;
    if (row.depth) continue;
    widths[0] += row[from] + row[to];
    root.before += row.before;
    root.after += row.after;
  }
  function look(node) {
    const row = node ? rows[node - 1] : root;
    const strength = Math.min(100 * Math.abs(row[to] - row[from]) / Math.max(row[from], row[to]) / FULL_COLOUR_PCT, 1);
    const colour = row.noise !== false ? "var(--line)" :
      `color-mix(in srgb, var(${row[to] > row[from] ? "--grew" : "--fell"}) ${35 + 65 * strength}%, var(--line))`;
    const shares = node ? ` (${asPercent(row.before_pct)} to ${asPercent(row.after_pct)})${row.noise ? ", within noise" : ""}` : "";
    return { name: row.symbol, colour, detail: `from ${format(row.before)} to ${format(row.after)}${shares}` };
  }
  return { parentOf, widths, ...linkChildren(parentOf, widths), look };
}

function connectChanges(id, table, names, format) {
  const columns = [names[0], numberColumn("Change", "change", signed(format)), numberColumn("Before", "before", format),
    numberColumn("After", "after", format), numberColumn("Share", "share_change", signed(points => points.toFixed(1) + " pt")), ...names.slice(1)];
  const rows = table.rows.map(row => ({ ...row, verdict: row.noise ? "yes" : "", className: row.noise ? "dim" : "" }));
  $(id).hidden = !rows.length;
  addPart(tableKeys(id), () => drawTable(id, columns, rows, { estimated: table.estimated }));
}

function connectComparison() {
  const news = tableOf("news"), tree = tableOf("tree_diff"), functions = tableOf("hotspots_diff"), waits = tableOf("waits_diff");
  $("comparison").hidden = !news.rows.length;
  if (!news.rows.length) return;
  const format = chosenEvent().isTime ? duration : count;
  const graph = differenceGraph(tree.rows.filter(row => row.change !== null), format, Boolean(data.byShare) || news.rows[0].noise);
  $("news").append(...news.rows.map(({ text }) => make("li", text)));
  for (const [colour, text] of [["grew", data.byShare ? "larger share" : "grew"], ["fell", data.byShare ? "smaller share" : "fell"], ["line", "within noise"]]) {
    $("difference-legend").appendChild(make("span")).append(swatch(`var(--${colour})`), text);
  }
  addPart(["difference.zoom"], () => drawFlame("difference", graph));
  connectChanges("function-changes", functions, [textColumn("Function", "symbol", "name"), textColumn("Module", "dso"), textColumn("Noise", "verdict")], format);
  connectChanges("wait-changes", waits, [textColumn("Wait in", "site", "name"), textColumn("Kind", "kind"), textColumn("Object", "object", "name")], duration);
  showNotes("comparison-notes", functions, waits);
}
