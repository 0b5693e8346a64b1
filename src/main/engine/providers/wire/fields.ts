/** Checks of an event's fields. They are written out, not a schema, as they run for every token. */

import type { Usage } from '../../../../shared/model/usage.ts'
import { ModelFault } from '../../policy/model.ts'

export const stringOr = (value: unknown, fallback: string): string =>
  typeof value === 'string' ? value : fallback

const isCount = (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0

/** A null or missing count leaves the earlier one standing. */
export const countsIn = (counts: { [Name in keyof Usage]?: unknown }): Partial<Usage> =>
  Object.fromEntries(Object.entries(counts).filter(([, value]) => isCount(value)))

export const malformed = (what: string): ModelFault =>
  new ModelFault(`The server sent a broken stream (${what}).`, { kind: 'transient' })
