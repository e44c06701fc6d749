// Shows the locks with their waiters and holders, the stalls, and the distributions of latencies.

// Draws a table whose current row is a setting, and then lets `drawDetail` show that row.
function connectChoice(id, table, columns, detailKeys, drawDetail) {
  const chosen = () => table.rows[numberSetting(id, 0, table.rows.length - 1)];
  $(id).closest("section").hidden = !table.rows.length;
  if (!table.rows.length) return;
  addPart([id, ...tableKeys(id)], () => drawTable(id, columns, table.rows, {
    estimated: table.estimated, isChosen: row => row === chosen(), onChoose: row => change({ [id]: table.rows.indexOf(row) || null })
  }));
  addPart([id, ...detailKeys], () => drawDetail(chosen()));
}

function drawLockThreads(lock) {
  const ofLock = table => table.rows.map(row => ({ ...row, thread: threadName(row) }))
    .filter(row => row.object === lock.object && (lock.address === null || row.address === null || row.pid === lock.pid));
  const holders = tableOf("holders"), waits = tableOf("waits");
  const who = [textColumn("Thread", "thread", "name")];
  $("waiters-title").textContent = "Waiters for " + lock.object;
  drawTable("waiters", [...who, numberColumn("Waited", "wait_ns", duration), numberColumn("Waits", "waits", count),
    textColumn("Waits in", "site", "name")], ofLock(waits), { estimated: waits.estimated });
  $("holders-title").textContent = ofLock(holders).length ? "Holders of " + lock.object : "Its holders are not known";
  $("holders").hidden = !ofLock(holders).length;
  drawTable("holders", [...who, numberColumn("Blamed for", "blamed_ns", duration), numberColumn("Share", "share_pct", asPercent),
    textColumn("Unlocks in", "site", "name")], ofLock(holders), { estimated: holders.estimated });
}

function connectLocks() {
  const columns = [textColumn("Lock", "object", "name"), numberColumn("Waited", "wait_ns", duration),
    numberColumn("Waits", "waits", count), numberColumn("Longest", "max_wait_ns", duration), textColumn("Kind", "kind"),
    textColumn("Main holder", "holder", "name"), numberColumn("Process", "pid", String)];
  connectChoice("locks", tableOf("locks"), columns, [...tableKeys("waiters"), ...tableKeys("holders")], drawLockThreads);
  showNotes("locks-notes", tableOf("locks"), tableOf("holders"), tableOf("waits"));
}

function connectStalls() {
  const stalls = tableOf("stalls"), rows = stalls.rows.map(row => ({ ...row, thread: threadName(row) }));
  const columns = [textColumn("Thread", "thread", "name"), numberColumn("Length", "duration_ns", duration),
    numberColumn("Start", "start_ns", moment), numberColumn("Usual", "usual_ns", duration), textColumn("Cause", "cause"),
    textColumn("Function", "function", "name"), textColumn("Object", "object", "name")];
  const onChoose = row => chooseTime(row.start_ns, row.start_ns + row.duration_ns);
  $("stalls").closest("section").hidden = !rows.length;
  addPart(tableKeys("stalls"), () => drawTable("stalls", columns, rows, { estimated: stalls.estimated, onChoose }));
  showNotes("stalls-notes", stalls);
}

function drawHistogram({ kind, name }) {
  const histogram = tableOf("histogram"), buckets = histogram.rows.filter(row => row.kind === kind && row.name === name);
  const most = Math.max(...buckets.map(row => row.calls));
  const rows = buckets.map(row => ({ ...row, length: `${duration(row.from_ns)} to ${duration(row.to_ns)}`, share: percent(row.calls, most) }));
  $("histogram-title").textContent = "Lengths of " + name;
  drawTable("histogram", [textColumn("Length", "length"), numberColumn("Count", "calls", count), textColumn("Share of the largest", "bar", "bar-cell")],
    rows.map(row => ({ ...row, bar: null })), { keepsOrder: true, estimated: histogram.estimated });
}

function connectDistributions() {
  const times = [["Median", "p50_ns"], ["90%", "p90_ns"], ["99%", "p99_ns"], ["Longest", "max_ns"], ["Total", "total_ns"]];
  const columns = [textColumn("Name", "name", "name"), numberColumn("Count", "calls", count),
    ...times.map(([heading, key]) => numberColumn(heading, key, duration)), textColumn("Kind", "kind")];
  connectChoice("latency", tableOf("latency"), columns, [], drawHistogram);
  showNotes("latency-notes", tableOf("latency"));
}
