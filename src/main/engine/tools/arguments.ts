/** From what a model sent to what a tool takes. Nothing is dropped: it is understood, or refused by name. */

import type * as z from 'zod'
import { UserError } from '../../../shared/errors.ts'
import { isRecord } from '../../../shared/json.ts'
import { asList, withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { oneLine } from '../../../shared/text.ts'

const MAX_FAULTS = 5
const NUMBER = /^\s*-?\d+(\.\d+)?\s*$/
const SWITCH = /^\s*(true|false)\s*$/i

type Shape = z.core.JSONSchema.JSONSchema

interface Accepted<Input> {
  name: string
  input: z.ZodType<Input>
  /** `input` as JSON Schema, which is the easier to walk. */
  shape: Shape
  /** The arguments that the model has been told of. */
  listed: string[]
}

export function checkArguments<Input>(tool: Accepted<Input>, raw: unknown): Input {
  const { name, input, shape, listed } = tool
  const unusable: string[] = []
  const given = withOwnNames({ name, input: raw }).input
  const parsed = input.safeParse(fit(given, shape, [], unusable))
  if (parsed.success && unusable.length === 0) return parsed.data

  const faults = (parsed.error?.issues ?? [])
    .slice(0, MAX_FAULTS)
    .map(({ path, message }) => `${path.join('.') || 'input'}: ${message}`)
  if (unusable.length > 0) {
    const names = oneLine(unusable.map((each) => `\`${each}\``).join(', '), 300)
    faults.unshift(`it cannot use ${names}, and takes ${listed.join(', ')}`)
  }
  throw new UserError(`Invalid input for ${name} (${faults.join('; ')}). Mend it and call again.`)
}

/** Reads text as the type that is wanted there, and adds to `unusable` each field that has no place. */
function fit(value: unknown, shape: Shape, path: string[], unusable: string[]): unknown {
  const { type, items, properties } = shape
  if (type === 'number' || type === 'integer') {
    return typeof value === 'string' && NUMBER.test(value) ? Number(value) : value
  }
  if (type === 'boolean') {
    return typeof value === 'string' && SWITCH.test(value) ? /true/i.test(value) : value
  }
  if (isRecord(items)) {
    const list = asList(value)
    if (!Array.isArray(list)) return value
    return list.map((item, at) => fit(item, items, [...path, String(at)], unusable))
  }
  if (!properties || !isRecord(value)) return value

  // Some models send null for every optional field that they do not use.
  const fields = Object.entries(value).filter(([, field]) => field !== null && field !== undefined)
  return Object.fromEntries(
    fields.flatMap(([name, field]) => {
      const wanted = Object.hasOwn(properties, name) && properties[name]
      if (isRecord(wanted)) return [[name, fit(field, wanted, [...path, name], unusable)]]
      unusable.push([...path, name].join('.'))
      return []
    }),
  )
}
