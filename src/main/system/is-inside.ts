import { isAbsolute, relative, sep } from 'node:path'

/** By name alone: links are not followed. A folder is inside itself. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}
