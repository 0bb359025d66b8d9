// Numbers for people, in the units of the terminal summary.

const threeDigits = (value) => String(Number(value.toPrecision(value >= 1000 ? 4 : 3)));

function scaled(value, step, units) {
  let power = 0;
  for (; value >= step && power < units.length - 1; power++) value /= step;
  return threeDigits(value) + units[power];
}

const format = {
  count: (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 2 : 0 }),
  brief: (value) => scaled(value, 1000, ["", "k", "M", "G", "T"]),
  bytes: (value) => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]),
  rate: (value) => `${format.bytes(value)}/s`,
  percent: (value) => `${threeDigits(value)}%`,
  share: (fraction) => format.percent(100 * fraction),
  ratio: (fraction) => `${(100 * fraction).toFixed(1)}%`,
  points: (value) => `±${value.toFixed(1)}`,
  seconds: (value) => format.nanoseconds(value * 1e9),
  nanoseconds(value) {
    if (value < 120e9) return value ? scaled(value, 1000, [" ns", " µs", " ms", " s"]) : "0";
    return scaled(value / 60e9, 60, [" min", " h"]);
  },
  text: String,
};

const counted = (count, one, many = `${one}s`) => `${format.count(count)} ${count === 1 ? one : many}`;
