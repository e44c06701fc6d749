// Usage: work.js MODE SECONDS. Prints how long each of its functions ran, as JSON on standard error.
const end = performance.now() + 1000 * process.argv[3];
let state = 1;

function spin(rounds) {
    let value = state;
    for (let i = 0; i < rounds; i++) value = (Math.imul(value ^ value >> 7, 31) + i) & 0xfffffff; // the hot line
    state = value;
}

function sixty(size) { spin(6 * size); }
function thirty(size) { spin(3 * size); }
function ten(size) { spin(size); }

function shares() {
    const spent = { sixty: 0, thirty: 0, ten: 0 };
    while (performance.now() < end) {
        const size = 2500000 * (1 + Math.random()) | 0; // A cycle of a fixed length could fit the sampling period.
        const first = performance.now();
        sixty(size); // the calling line
        const second = performance.now();
        thirty(size);
        const third = performance.now();
        ten(size);
        spent.sixty += second - first;
        spent.thirty += third - second;
        spent.ten += performance.now() - third;
    }
    console.error(JSON.stringify(spent));
}

function round() {
    inlined();
}

function inlined() { spin(200); }

// V8 soon inlines the three small functions into this loop.
function calls() {
    while (performance.now() < end) for (let i = 0; i < 1000; i++) round();
}

function runEven(callback) { return callback(); }
function runOdd(callback) { return callback(); }

// Each closure is young, so the collector soon moves it or reuses its memory.
function replace() {
    while (performance.now() < end) for (let i = 0; i < 100; i++) {
        runEven(function made_even() { return new Array(500).fill(i).length; });
        runOdd(function made_odds() { return new Array(500).fill(i).length; });
    }
}

function nap() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, end - performance.now());
}

function garbage() {
    const kept = Array.from({ length: 300000 }, (_, i) => [i]);
    let spent = 0;
    while (performance.now() < end) {
        const before = performance.now();
        global.gc();
        spent += performance.now() - before;
        spin(30 * kept.length);
    }
    console.error(JSON.stringify({ gc: spent / 1000 }));
}

// Prints the share of the time after the first second that lay in gaps between two readings of the clock.
function interruptions() {
    for (const warm = performance.now() + 1000; performance.now() < warm;) state++;
    const first = performance.now();
    let last = first, lost = 0;
    for (let now; last < end; last = now) if ((now = performance.now()) - last > 0.002) lost += now - last;
    console.error(JSON.stringify({ lost: lost / (last - first) }));
}

function main() {
    console.log("ready");
    ({ shares, calls, replace, nap, garbage, interruptions })[process.argv[2]]();
}

main();
