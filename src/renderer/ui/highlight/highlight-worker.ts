import { tokenize, type Passage } from './tokenize.ts'

// Code that cannot be coloured is still shown, so a failure is only an empty answer.
self.onmessage = async ({ data }: MessageEvent<{ id: number; passage: Passage }>) => {
  self.postMessage({ id: data.id, lines: await tokenize(data.passage).catch(() => null) })
}
