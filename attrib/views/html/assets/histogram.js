// A histogram of durations on a logarithmic axis.
import { element } from "./dom.js";
import { formatCount, formatTime } from "./format.js";

/** Narrow histograms get empty buckets on both sides, so that a tight spread looks tight. */
const MIN_BUCKETS = 12;

/** @param {import("./data.js").Durations} durations */
export function histogram({ counts, edges }) {
  const tallest = Math.max(...counts.map(Number));
  const bars = counts.map((count, bucket) => {
    const title = `${formatCount(count)} from ${formatTime(edges[bucket])} to ` +
      formatTime(edges[bucket + 1]);
    const bar = element(count ? "i" : "i.none", [], { title, "data-count": count });
    bar.style.setProperty("--part", String(Number(count) / tallest));
    return bar;
  });
  const from = formatTime(edges[0]);
  const to = formatTime(edges[edges.length - 1]);
  const plot = element("div.bars", bars);
  plot.style.width = `${100 * Math.min(1, counts.length / MIN_BUCKETS)}%`;
  return element("div.histogram", [
    element("div.plot", plot),
    element("div.axis", counts.length < MIN_BUCKETS
      ? element("span", `${from} – ${to}`) : [element("span", from), element("span", to)]),
  ], { role: "img", "aria-label": `Histogram of durations from ${from} to ${to}` });
}
