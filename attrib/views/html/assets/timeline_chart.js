// Painting the timeline: stacked load by site, a strip for the selected site, and the axes.
import { addLoad, roundUpNicely } from "./activity.js";
import { formatInstant } from "./format.js";
import { COLOURED_SITES, siteColour } from "./parts.js";

/** @typedef {import("./activity.js").Span} Span */

/** In CSS pixels. */
const CHART = { left: 62, right: 14, top: 12, strip: 12, stripGap: 7, axis: 24, column: 2 };

export class TimelineChart {
  /**
   * @param {import("./data.js").Data} data
   * @param {HTMLCanvasElement} canvas
   */
  constructor(data, canvas) {
    this.data = data;
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    /** The load at the top of the plot; 1 is one operation running all the time. */
    this.ceiling = 1;
  }

  get width() {
    const room = this.canvas.clientWidth - CHART.left - CHART.right;
    return Math.max(1, Math.floor(room / CHART.column)) * CHART.column;
  }

  /** The plot's lower edge. */
  get floor() {
    return this.canvas.clientHeight - CHART.axis - CHART.strip - CHART.stripGap;
  }

  /**
   * Where a pointer is: from 0 to 1 across the plot, and at what load.
   * @param {MouseEvent} event
   */
  locate(event) {
    const box = this.canvas.getBoundingClientRect();
    const across = (event.clientX - box.left - CHART.left) / this.width;
    const up = (this.floor - (event.clientY - box.top)) / (this.floor - CHART.top);
    return { across: Math.max(0, Math.min(across, 1)), load: up * this.ceiling };
  }

  /** @param {string} property */
  useColour(property) {
    this.pen.fillStyle = getComputedStyle(this.canvas).getPropertyValue(property);
  }

  /**
   * @param {Span} span
   * @param {number} selected
   * @param {[number, number] | null} dragged A stretch to shade, from 0 to 1.
   */
  paint(span, selected, dragged) {
    const { canvas, pen } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    const layers = this.layers(span);
    const peak = Math.max(...layers[layers.length - 1].top, 1e-4);
    const step = peak > 1 ? 1 : 10 ** Math.floor(Math.log10(peak));
    this.ceiling = step * Math.ceil(peak / step - 0.01);
    this.paintLoadAxis();
    this.paintTimeAxis(span);
    for (const layer of layers.reverse()) this.paintLayer(layer.colour, layer.top);
    this.paintStrip(span, selected);
    if (!dragged) return;
    this.useColour("--drag");
    pen.fillRect(CHART.left + dragged[0] * this.width, CHART.top,
      (dragged[1] - dragged[0]) * this.width, this.floor - CHART.top);
  }

  emptyColumns() {
    return new Float64Array(this.width / CHART.column);
  }

  /**
   * One for each colour, costliest lowest, each with the height of its upper edge.
   * @param {Span} span
   */
  layers(span) {
    const { sites, timeline } = this.data;
    const top = this.emptyColumns();
    const layers = [];
    for (const site of sites.keys()) {
      addLoad(top, timeline, site, span);
      if (site < COLOURED_SITES || site === sites.length - 1) {
        layers.push({ colour: siteColour(this.data, site), top: top.slice() });
      }
    }
    return layers;
  }

  /**
   * Whole pixels, so that no layer shows through the one before it.
   * @param {string} colour
   * @param {Float64Array} top
   */
  paintLayer(colour, top) {
    const { floor } = this;
    this.useColour(colour);
    top.forEach((load, column) => {
      const height = Math.ceil(Math.min(load / this.ceiling, 1) * (floor - CHART.top));
      this.pen.fillRect(CHART.left + column * CHART.column, floor - height, CHART.column, height);
    });
  }

  /**
   * Marks every column in which the site ran, however briefly.
   * @param {Span} span
   * @param {number} site
   */
  paintStrip(span, site) {
    const y = this.floor + CHART.stripGap;
    this.useColour("--sunken");
    this.pen.fillRect(CHART.left, y, this.width, CHART.strip);
    this.useColour(siteColour(this.data, site));
    addLoad(this.emptyColumns(), this.data.timeline, site, span).forEach((load, column) => {
      const x = CHART.left + column * CHART.column;
      if (load > 0) this.pen.fillRect(x, y, CHART.column, CHART.strip);
    });
    this.label("selected", CHART.left - 7, y + CHART.strip / 2, "right");
  }

  paintLoadAxis() {
    for (const part of [0, 0.5, 1]) {
      const y = Math.round(this.floor - part * (this.floor - CHART.top));
      this.useColour("--rule");
      this.pen.fillRect(CHART.left, y, this.width, 1);
      const percent = Number((100 * part * this.ceiling).toPrecision(3));
      this.label(`${percent}%`, CHART.left - 7, y, "right");
    }
  }

  /**
   * Counts from the start of the run, as --from and --to do.
   * @param {Span} span
   */
  paintTimeAxis(span) {
    const length = span.to - span.from;
    const from = this.data.timeline.start_ns + span.from;
    const step = Math.max(1, roundUpNicely((length * 85) / this.width));
    const y = this.canvas.clientHeight - CHART.axis;
    for (let tick = 0; tick <= length / step; tick++) {
      const ns = (Math.ceil(from / step) + tick) * step;
      const x = Math.round(CHART.left + ((ns - from) / length) * this.width);
      if (x > CHART.left + this.width - 20) break;
      this.useColour("--faint");
      this.pen.fillRect(x, y, 1, 4);
      this.label(formatInstant(ns, step), x, y + 13, "center");
    }
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   */
  label(text, x, y, align) {
    this.useColour("--dim");
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }
}
