// Times in the reader's own zone.

const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const formats = {
  full: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...clock }),
  clock: new Intl.DateTimeFormat(undefined, { ...clock, second: "2-digit" }),
  ago: { format: ago },
};

function ago(at) {
  const seconds = (Date.now() - at) / 1000;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([least]) => Math.abs(seconds) >= least) ?? [];
  if (!size) return "now";
  const amount = Math.floor(Math.abs(seconds) / size) + unit;
  return seconds < 0 ? `in ${amount}` : `${amount} ago`;
}

export function localise(root) {
  for (const time of root.querySelectorAll("time[data-style]")) {
    const at = new Date(time.dateTime);
    time.textContent = formats[time.dataset.style].format(at);
    time.title = `${at.toDateString()}, ${formats.clock.format(at)}`;
  }
}
