// Builds elements. A string only ever becomes text.

export const byId = (name) => document.getElementById(`lw-${name}`);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const onClick = (name, handler) => byId(name).addEventListener("click", () => handler());

export function onSubmit(name, handler) {
  byId(name).addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
}

/** A picture's frame, which says so if the picture has left memory. */
export function picture(src, alt = "") {
  const image = element("img", { loading: "lazy", src, alt, onerror: () => image.remove() });
  return element("span", { className: "lw-picture" }, ...(src ? [image] : []));
}

/** Gives `parent` a child for each item, and returns them. Children that stay keep their picture and the focus. */
export function showEach(parent, items, keyOf, make) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item) => {
    const key = String(keyOf(item));
    const child = old.get(key) ?? make(item);
    child.dataset.key = key;
    return child;
  });
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  return children;
}
