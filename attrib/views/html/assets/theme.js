// Light or dark: the system's choice, until the reader makes another.
import { byId } from "./dom.js";

/**
 * Returns the function that switches.
 * @param {() => void} repaint For what CSS does not colour.
 */
export function setUpTheme(repaint) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  /** @param {boolean} isDark */
  const apply = (isDark) => {
    classList.toggle("dark", isDark);
    byId("theme").textContent = isDark ? "Light" : "Dark";
    repaint();
  };
  const toggle = () => apply(!classList.contains("dark"));
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", toggle);
  apply(system.matches);
  return toggle;
}
