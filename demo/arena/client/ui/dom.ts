/** The element of the page with this id. */
export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind => document.getElementById(id) as Kind

/** Whether the switch with this id is on. */
export const isChecked = (id: string): boolean => byId<HTMLInputElement>(id).checked

/** Makes an element. Strings become text and never markup, so a player's name is safe in one. */
export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children)
  return made
}

/** Sets an element's text, and spares the browser a repaint when it is the same. */
export function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text
}
