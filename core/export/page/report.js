// Unpacks the data, and starts each part of the page.

function drawHead() {
  const warnings = data.warnings.notes, notes = data.notes.filter(note => !warnings.includes(note));
  document.title = "lanetop: " + data.target;
  $("target").textContent = $("target").title = data.target;
  $("facts").textContent = [data.hasTimes && duration(data.to - data.from), data.host, data.date].filter(Boolean).join(" · ");
  $("warnings").append(...warnings.map(text => make("li", text)));
  $("findings").append(...data.findings.map(text => make("li", text)));
  $("notes").append(...notes.map(text => make("li", text)));
  $("caveats").hidden = !notes.length;
  $("caveats").firstChild.textContent = `What is lost, estimated or not permitted (${notes.length})`;
}

async function load() {
  const text = atob($("data").textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  data = await new Response(new Blob([bytes]).stream().pipeThrough(new window.DecompressionStream("gzip"))).json();
  drawHead();
  connectProfile();
  connectLanes();
  connectLocks();
  connectStalls();
  connectDistributions();
  connectCode();
  connectComparison();
  addEventListener("popstate", followHistory);
  redraw();
}

load();
