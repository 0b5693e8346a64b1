/** The line after an attached PDF's text, which tells the agent where the whole file is stored. */

import type { Part } from '../../../shared/model/parts.ts'
import { storedPath } from './files.ts'

const HOW = 'give read_file the path '

/** `rest` names the pages that were left out, if any were. */
export function pdfNote(home: string, file: string, rest: string | null | undefined): string {
  const how = HOW + storedPath(home, file)
  return rest
    ? `[Not all pages are attached. For the others, ${how} and pages "${rest}".]`
    : `[To see a page's pictures, layout or filled-in fields, ${how} and that page alone.]`
}

/** For a part that was attached on another machine, whose path would lead nowhere here. */
export function withPathIn(home: string, part: Part): Part {
  if (part.type !== 'file' || !part.file) return part
  const { text, file } = part
  const start = text.lastIndexOf(HOW)
  const name = text.indexOf(file, start)
  if (start < 0 || name < 0) return part
  const after = text.slice(name + file.length)
  return { ...part, text: text.slice(0, start) + HOW + storedPath(home, file) + after }
}
