/** An update replaces the files under a running server, which loads most of its code at first use. */

import { existsSync, readdirSync } from 'node:fs'
import * as modules from 'node:module'
import { setTimeout as delay } from 'node:timers/promises'
import { readFile, readFileSync } from '../engine/system/open-files.ts'

const POLL_MS = 1000

/** This module is built into `out/main`, with all the others. */
const FOLDER = new URL('.', import.meta.url)
/** It names chunks by their hashes, and they name the rest, so it changes with any of them. */
const ENTRY = new URL('cli.js', FOLDER)

/** From now on, this thread takes from memory a chunk that has left the disk. Gives the entry as it is now. */
export function pinCode(): Buffer {
  const scripts = readdirSync(FOLDER).filter((name) => name.endsWith('.js'))
  const urls = scripts.map((name) => new URL(name, FOLDER))
  const sources = new Map(urls.map((url) => [url.href, readFileSync(url)]))
  let loading: modules.ModuleHooks | undefined

  const load: modules.LoadHookSync = (url, context, next) => {
    const source = sources.get(url)
    return source ? { format: 'module', source, shortCircuit: true } : next(url, context)
  }

  // Node 22.14 lacks it.
  modules.registerHooks?.({
    resolve(specifier, context, next) {
      const url = URL.parse(specifier, context.parentURL)
      if (!url || !sources.has(url.href) || existsSync(url)) return next(specifier, context)
      // Only now: on Node 22, any such hook breaks the import of some CommonJS packages.
      loading ??= modules.registerHooks({ load })
      return { url: url.href, shortCircuit: true }
    },
  })
  return readFileSync(ENTRY)
}

/** Resolves once `holds` has been true at two looks in a row. It keeps no process alive. */
export async function untilSteadily(holds: () => Promise<boolean>): Promise<void> {
  for (let looks = 0; looks < 2; looks = (await holds()) ? looks + 1 : 0) {
    await delay(POLL_MS, null, { ref: false })
  }
}

/** A version manager leaves nothing at the old place. */
export const isReplaced = (entry: Buffer): Promise<boolean> =>
  readFile(ENTRY).then(
    (now) => !now.equals(entry),
    () => true,
  )
