import { useEffect, useState, useSyncExternalStore } from 'react'
import { highlight } from './client.ts'
import type { Line } from './tokenize.ts'

/** Longer code is coloured up to here. */
const MAX_HIGHLIGHTED = 50_000
/** Rows that scroll out of view and back are coloured at once. */
const KEPT_RESULTS = 60

interface Coloured {
  language: string
  /** Whole lines from the start of the code, each with its line break. */
  text: string
  lines: readonly Line[]
}

const NOTHING: Coloured = { language: '', text: '', lines: [] }
let recent: Coloured[] = []

const fits = (coloured: Coloured, language: string, text: string) =>
  coloured.language === language && text.startsWith(coloured.text)

/** Keeps one request in flight, and asks only for the lines that are new since the last. */
function createColourist(first: Omit<Coloured, 'lines'>) {
  let wanted = first
  let done =
    recent.find(({ language, text }) => language === first.language && text === first.text) ??
    NOTHING
  let busy = false
  let unknown = ''
  let notify = () => {}

  async function catchUp(): Promise<void> {
    const { language, text } = wanted
    const base = fits(done, language, text) ? done : NOTHING
    if (busy || !language || language === unknown || base.text === text) return
    busy = true
    const code = text.slice(base.text.length, -1)
    const lines = await highlight({ language, before: base.text, code })
    busy = false
    if (lines) {
      done = { language, text, lines: [...base.lines, ...lines] }
      recent = [done, ...recent.filter((other) => other !== base)].slice(0, KEPT_RESULTS)
      notify()
    } else {
      unknown = language
    }
    await catchUp()
  }

  return {
    current: () => done,
    watch(listener: () => void) {
      notify = listener
      return () => void (notify = () => {})
    },
    want(next: typeof first) {
      wanted = next
      void catchUp()
    },
  }
}

/** The coloured lines at the start of `code`. While it grows, its last line waits. */
export function useHighlight(code: string, language = '', growing = false): Coloured {
  const whole = growing ? code : `${code}\n`
  const text = whole.slice(0, whole.lastIndexOf('\n', MAX_HIGHLIGHTED) + 1)
  const [colourist] = useState(() => createColourist({ language, text }))
  useEffect(() => colourist.want({ language, text }), [colourist, language, text])
  const done = useSyncExternalStore(colourist.watch, colourist.current, colourist.current)
  return fits(done, language, text) ? done : NOTHING
}
