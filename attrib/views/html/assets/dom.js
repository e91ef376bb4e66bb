// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | null | false} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces an element's children, skipping null and false.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) {
    if (child) fragment.append(child);
  }
  parent.replaceChildren(fragment);
}

/**
 * @param {string} spec A tag with classes: "td.number.dim".
 * @param {Child | Child[]} [children]
 * @param {Record<string, string | number>} [attributes]
 */
export function element(spec, children = [], attributes = {}) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  fill(made, Array.isArray(children) ? children : [children]);
  return made;
}

/**
 * A button that looks like a link.
 * @param {Child | Child[]} children
 * @param {() => void} action
 */
export function linkButton(children, action) {
  const button = element("button.link", children, { type: "button" });
  button.addEventListener("click", action);
  return button;
}

/**
 * Scrolls a panel, and not the page, so that `target` is in view.
 * @param {HTMLElement} panel
 * @param {Element} target
 * @param {"centre" | "nearest"} where
 */
export function reveal(panel, target, where) {
  const stickyHeader = 34;
  const outer = panel.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  const above = inner.top - outer.top - stickyHeader;
  const below = inner.bottom - outer.top - panel.clientHeight;
  if (where === "centre") panel.scrollTop += (above + below) / 2;
  else if (above < 0) panel.scrollTop += above;
  else if (below > 0) panel.scrollTop += below;
}

/**
 * Runs the action for a key, unless the key is part of one of the browser's shortcuts.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions By KeyboardEvent.key.
 */
export function onKeys(target, actions) {
  const byKey = new Map(Object.entries(actions));
  target.addEventListener("keydown", (event) => {
    const action = byKey.get(event.key);
    const isTyping = event.target !== target && event.target instanceof Element &&
      event.target.matches("input, select, dialog *");
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {Child[]} children
 */
export function showTooltip(at, children) {
  const tooltip = byId("tooltip");
  const gap = 14;
  fill(tooltip, children);
  tooltip.hidden = false;
  const left = Math.min(at.clientX + gap, window.innerWidth - tooltip.offsetWidth - gap);
  const fitsBelow = at.clientY + gap + tooltip.offsetHeight < window.innerHeight;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${fitsBelow ? at.clientY + gap : at.clientY - gap - tooltip.offsetHeight}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
