// The timeline's arithmetic: tracks, as page_timeline.c describes them, spread over screen columns.

/** @typedef {import("./data.js").Data["timeline"]} Timeline */
/** @typedef {{from: number, to: number}} Span Nanoseconds since the first operation. */

/**
 * Visits the stretches of time in which a site used the GPU.
 * @param {Timeline} timeline
 * @param {number} site
 * @param {(from: number, to: number, gpuNs: number) => void} visit
 */
function eachStretch({ tracks, bin_ns: binNs, span_ns: spanNs }, site, visit) {
  const track = tracks[site];
  let from = 0;
  for (let at = 0; at < track.length; at += 2) {
    from += track[at] * (binNs || 1);
    visit(from, Math.min(from + (binNs || track[at + 1]), spanNs), track[at + 1]);
  }
}

/**
 * Adds to each of the equal columns of `span` the fraction of it that the site's work fills.
 * @param {Float64Array} columns
 * @param {Timeline} timeline
 * @param {number} site
 * @param {Span} span
 */
export function addLoad(columns, timeline, site, span) {
  const perNs = columns.length / (span.to - span.from);
  eachStretch(timeline, site, (from, to, gpuNs) => {
    const left = Math.max((from - span.from) * perNs, 0);
    const right = Math.min((to - span.from) * perNs, columns.length);
    for (let column = Math.floor(left); column < right; column++) {
      const covered = Math.min(right, column + 1) - Math.max(left, column);
      columns[column] += (covered * gpuNs) / (to - from);
    }
  });
  return columns;
}

/**
 * The sites that ran within `span`, costliest first.
 * @param {Timeline} timeline
 * @param {Span} span
 */
export function sitesWithin(timeline, span) {
  return timeline.tracks
    .map((_, site) => ({ site, load: addLoad(new Float64Array(1), timeline, site, span)[0] }))
    .filter(({ load }) => load > 0)
    .sort((a, b) => b.load - a.load);
}

/**
 * The least of 1, 2 and 5 times a power of ten that is not below `value`.
 * @param {number} value More than 0.
 */
export function roundUpNicely(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value * (1 - 1e-6)) || 10);
}
