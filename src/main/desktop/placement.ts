export interface Area {
  x: number
  y: number
  width: number
  height: number
}

const overlap = (a: Area, b: Area) =>
  Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y))

/** Moves and shrinks a window onto the screen that shows most of it, or else onto the first. */
export function placeOnScreen(bounds: Area, screens: readonly Area[]): Area {
  const [screen] = screens.toSorted((a, b) => overlap(bounds, b) - overlap(bounds, a))
  if (!screen) return bounds
  const width = Math.min(bounds.width, screen.width)
  const height = Math.min(bounds.height, screen.height)
  return {
    x: Math.min(Math.max(bounds.x, screen.x), screen.x + screen.width - width),
    y: Math.min(Math.max(bounds.y, screen.y), screen.y + screen.height - height),
    width,
    height,
  }
}
