import type { Line, Passage } from './tokenize.ts'

/** The worker holds tens of megabytes of grammars, so it ends when it has had no work for a while. */
const IDLE_MS = 30_000

const waiting = new Map<number, (lines: Line[] | null) => void>()
let worker: Worker | null = null
let idle: ReturnType<typeof setTimeout> | undefined
let lastId = 0

function stop(): void {
  worker?.terminate()
  worker = null
  for (const resolve of waiting.values()) resolve(null)
  waiting.clear()
}

function start(): Worker {
  const started = new Worker(new URL('./highlight-worker.ts', import.meta.url), { type: 'module' })
  started.onerror = stop
  started.onmessage = ({ data }: MessageEvent<{ id: number; lines: Line[] | null }>) => {
    waiting.get(data.id)?.(data.lines)
    waiting.delete(data.id)
  }
  return started
}

/** Colours a passage off the main thread. Null where that cannot be done. */
export function highlight(passage: Passage): Promise<Line[] | null> {
  worker ??= start()
  clearTimeout(idle)
  idle = setTimeout(stop, IDLE_MS)
  worker.postMessage({ id: ++lastId, passage })
  return new Promise((resolve) => waiting.set(lastId, resolve))
}
