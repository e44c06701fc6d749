// Sorts, parses and matches for as many milliseconds as it is told.
function scriptLeaf(seed) {
  let value = seed;
  for (let i = 0; i < 300000; i++) value = (value * 31 + i) | 0;
  return value;
}

function mixedWork(seed) {
  const items = Array.from({ length: 2000 }, (_, i) => ({ key: (i * 7919 + seed) % 1009, text: "item" + i }));
  const parsed = JSON.parse(JSON.stringify(items.sort((a, b) => a.key - b.key)));
  return parsed.filter((item) => /m1\d+/.test(item.text)).length + scriptLeaf(seed);
}

let total = 0;
for (const end = Date.now() + Number(process.argv[2]); Date.now() < end; ) total = mixedWork(total % 1000);
console.error(total);
