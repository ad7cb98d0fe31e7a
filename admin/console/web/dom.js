// Builds and updates elements. A string always becomes a text node, never markup.

/** @typedef {Node | string | false | undefined} Child */

/** @param {Child[]} children */
const toNodes = (children) =>
  children.flatMap((child) => !child ? [] : typeof child === 'string' ? new Text(child) : child);

/**
 * The Content-Security-Policy allows styles through the object model only.
 * @param {HTMLElement | SVGElement} element @param {string} name @param {string} value
 */
function setAttribute(element, name, value) {
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean>} [attributes] A string is the class.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  if (typeof attributes !== 'string') {
    Object.entries(attributes).forEach(([name, value]) => setAttribute(element, name, `${value}`));
  } else if (attributes) {
    element.className = attributes;
  }
  element.append(...toNodes(children));
  return element;
}

/** @param {string} tag @param {Record<string, string>} attributes @param {...Node} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => setAttribute(element, name, value));
  element.append(...children);
  return element;
}

/** @param {Node} old @param {Node} fresh Has the same nodeName. */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Text) {
    old.data = fresh.nodeValue || '';
    return;
  }
  const [target, source] = /** @type {HTMLElement[]} */ ([old, fresh]);
  for (const name of target.getAttributeNames()) {
    if (!source.hasAttribute(name)) target.removeAttribute(name);
  }
  for (const {name, value} of source.attributes) {
    if (target.getAttribute(name) !== value) setAttribute(target, name, value);
  }
  update(target, [...source.childNodes]);
}

/**
 * Makes `parent` look as if it held `children`, but reuses the nodes that it has, so that focus,
 * selected text and a click in progress survive. Listeners therefore belong on `parent`.
 * @param {Element} parent @param {Child[]} children
 */
export function update(parent, children) {
  const present = [...parent.childNodes];
  const nodes = toNodes(children);
  nodes.forEach((node, index) => {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.nodeName === node.nodeName) patch(old, node);
    else old.replaceWith(node);
  });
  present.slice(nodes.length).forEach((node) => node.remove());
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export const targetOf = (event, selector) =>
  event.target instanceof Element ? event.target.closest(selector) : null;
