// The timeline's behaviour: zooming, panning, pointing and selecting.
import { sitesWithin } from "./activity.js";
import { byId, element, fill, hideTooltip, onKeys, showTooltip } from "./dom.js";
import { formatCounted, formatInstant, formatTime } from "./format.js";
import { COLOURED_SITES, placeLabel, siteLink, swatch } from "./parts.js";
import { TimelineChart } from "./timeline_chart.js";

/** In CSS pixels. */
const MIN_DRAG = 5;
const POINTER_REACH = 2;

export class TimelineView {
  /**
   * @param {import("./data.js").Data} data
   * @param {import("./state.js").Store} store
   */
  constructor(data, store) {
    this.data = data;
    this.store = store;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.chart = new TimelineChart(data, this.canvas);
    this.span = { from: 0, to: data.timeline.span_ns };
    /** @type {[number, number] | null} Where a drag began and is, from 0 to 1. */
    this.drag = null;
    this.canvas.hidden = this.length === 0;
    byId("timeline-none").hidden = this.length > 0;
    if (this.length === 0) return;
    this.drawLegend();
    this.listenToKeys();
    this.listenToPointer();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    store.watch(["site"], () => this.draw());
  }

  get length() {
    return this.span.to - this.span.from;
  }

  listenToKeys() {
    const showAll = () => this.show(0, Infinity);
    byId("timeline-reset").addEventListener("click", showAll);
    onKeys(this.canvas, {
      "+": () => this.zoom(0.5, 0.5),
      "=": () => this.zoom(0.5, 0.5),
      "-": () => this.zoom(2, 0.5),
      ArrowLeft: () => this.show(this.span.from - this.length / 4, this.length),
      ArrowRight: () => this.show(this.span.from + this.length / 4, this.length),
      Escape: showAll,
    });
  }

  listenToPointer() {
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => {
      const { across } = this.chart.locate(event);
      if (event.button !== 0) return;
      this.drag = [across, across];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      this.describe(event);
      if (!this.drag) return;
      this.drag[1] = this.chart.locate(event).across;
      this.draw();
    });
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => {
      this.drag = null;
      this.draw();
    });
    canvas.addEventListener("pointerleave", hideTooltip);
    // A plain wheel scrolls the page. A touchpad's pinch arrives with ctrlKey.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.chart.locate(event).across);
    }, { passive: false });
  }

  /** @param {PointerEvent} event */
  release(event) {
    if (!this.drag) return;
    const left = Math.min(...this.drag);
    const width = Math.max(...this.drag) - left;
    this.drag = null;
    if (width * this.chart.width >= MIN_DRAG) {
      this.show(this.span.from + left * this.length, width * this.length);
      return;
    }
    const { pointed } = this.sitesUnder(event);
    if (pointed) this.store.select(pointed.site);
    this.draw();
  }

  /**
   * The sites near a pointer, and the one whose layer it is on, or else the costliest of them.
   * @param {MouseEvent} event
   */
  sitesUnder(event) {
    const { across, load } = this.chart.locate(event);
    const ns = this.span.from + across * this.length;
    const reach = (POINTER_REACH * this.length) / this.chart.width;
    const sites = sitesWithin(this.data.timeline, { from: ns - reach, to: ns + reach });
    let height = 0;
    const layer = [...sites].sort((a, b) => a.site - b.site)
      .find((part) => (height += part.load) >= load);
    return { ns, reach, sites, pointed: layer || sites[0] };
  }

  /** @param {MouseEvent} event */
  describe(event) {
    const { ns, reach, sites, pointed } = this.sitesUnder(event);
    const shown = sites.filter((part, rank) => rank < 5 || part === pointed);
    showTooltip(event, [
      element("div.aside", formatInstant(this.data.timeline.start_ns + ns, Math.max(reach, 1))),
      ...shown.map((part) => element(part === pointed ? "div.entry.pointed" : "div.entry", [
        swatch(this.data, part.site),
        element("code", `${placeLabel(this.data, part.site)} ${this.data.places[part.site].call}`),
        element("span", part.load < 0.001 ? "<0.1%" : `${(100 * part.load).toFixed(1)}%`),
      ])),
      sites.length === 0 && element("div", "GPU idle"),
      sites.length > shown.length &&
        element("div.aside", formatCounted(sites.length - shown.length, "more site")),
    ]);
  }

  /**
   * @param {number} factor Of the length shown.
   * @param {number} pivot The point that stays in place, from 0 to 1.
   */
  zoom(factor, pivot) {
    this.show(this.span.from + pivot * this.length * (1 - factor), this.length * factor);
  }

  /**
   * Keeps within the run, and to no finer a view than the data can fill.
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    const { span_ns: whole, bin_ns: binNs } = this.data.timeline;
    const kept = Math.min(Math.max(length, 16 * binNs, 1000), whole);
    const start = Math.max(0, Math.min(from + Math.min(length - kept, 0) / 2, whole - kept));
    this.span = { from: start, to: start + kept };
    this.draw();
  }

  drawLegend() {
    const active = [...this.data.sites.keys()].filter((site) => this.data.sites[site].gpu_ns);
    const others = active.length - COLOURED_SITES;
    fill(byId("timeline-legend"), [
      ...active.slice(0, COLOURED_SITES).map((site) => siteLink(this.data, this.store, site)),
      others > 0 && element("span.aside", [
        swatch(this.data, COLOURED_SITES), formatCounted(others, "other site"),
      ]),
    ]);
  }

  draw() {
    const { span_ns: whole, bin_ns: binNs } = this.data.timeline;
    const { site } = this.store.state;
    if (whole === 0) return;
    this.chart.paint(this.span, site, this.drag);
    this.canvas.dataset.site = String(site);
    byId("timeline-reset").toggleAttribute("disabled", this.length >= whole);
    const steps = binNs ? ` in steps of ${formatTime(binNs)}` : "";
    byId("timeline-hint").textContent = `${formatTime(this.length)}${steps} · drag to zoom`;
    for (const link of byId("timeline-legend").querySelectorAll("button")) {
      link.setAttribute("aria-current", String(link.dataset.site === String(site)));
    }
  }
}
