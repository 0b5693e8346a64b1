/** What a host sends is outside input. These take it as parsed JSON, and give what is fit to use. */

import type * as z from 'zod'
import { CallError } from '../../errors.ts'
import { descendsFrom } from '../../model/children.ts'
import type { Session, Workspace } from '../../model/session.ts'
import { settingsSchema } from '../../model/settings.ts'
import { head, oneLine } from '../../text.ts'
import file from './protocol.json' with { type: 'json' }
import type { Protocol, Schema } from './shapes.ts'
import { STAND_INS } from './stand-ins.ts'
import { createCompiler } from './to-zod.ts'

/** Far beyond any real value, and far below what overflows a stack or Electron's bridge. */
const MAX_NESTING = 100
/** The longest path. A label is laid out whole at every change, so a far longer one freezes a window. */
const MAX_LABEL = 4096

const protocol = file as unknown as Protocol

const compile = createCompiler(protocol.$defs, {
  ...STAND_INS,
  // It fills in the settings that an earlier host does not have.
  Settings: () => settingsSchema,
  Session: (declared) =>
    (declared as z.ZodType<Session>)
      // So no family is a circle.
      .refine(
        ({ id, child }) => !child || descendsFrom(id, child.parentId),
        "a child's id must extend its parent's",
      )
      .transform((session) => ({
        ...cutLabels(session, 'title', 'workspace', 'folder'),
        options: cutLabels(session.options, 'model'),
      })),
  Workspace: (declared) =>
    (declared as z.ZodType<Workspace>).transform((it) => cutLabels(it, 'name', 'path')),
})

function cutLabels<Key extends string, Thing extends Record<Key, string>>(
  thing: Thing,
  ...keys: Key[]
): Thing {
  return { ...thing, ...Object.fromEntries(keys.map((key) => [key, head(thing[key], MAX_LABEL)])) }
}

/** Throws a `CallError` that names the field. */
export function checkResult(name: string, value: unknown): unknown {
  const call = Object.hasOwn(protocol.calls, name) ? protocol.calls[name] : undefined
  if (!call) throw new Error(`The protocol's schema lacks ${name}: run \`npm run protocol\`.`)
  return call.result && check(call.result, name, value)
}

/** Throws likewise. Undefined for one that only a later version knows, which is ignored. */
export function checkNotification(name: string, value: unknown): unknown {
  const { notifications } = protocol
  const schema = Object.hasOwn(notifications, name) ? notifications[name] : undefined
  return schema && check(schema, name, value)
}

const checks = new Map<Schema, z.ZodType>()

function check(schema: Schema, name: string, value: unknown): unknown {
  const compiled = checks.get(schema) ?? compile(schema)
  checks.set(schema, compiled)
  prune(value, MAX_NESTING)
  const { data, error } = compiled.safeParse(value)
  if (!error) return data
  throw new CallError({
    code: 'internal',
    message: `The host sent what Reprise cannot read (${describeIssue(error.issues, [name])}). Update Reprise on both machines.`,
  })
}

/** Cuts in place, and refuses nothing: a model can put either into a call's input, for good. */
function prune(value: unknown, levels: number): void {
  if (typeof value !== 'object' || value === null) return
  const fields = value as Record<string, unknown>
  if (Object.hasOwn(fields, '__proto__')) delete fields.__proto__
  for (const key of Object.keys(fields)) {
    if (levels > 1) prune(fields[key], levels - 1)
    else if (typeof fields[key] === 'object') fields[key] = null
  }
}

/** Of a union, that of its first member: the declared type, where the others are stand-ins. */
function describeIssue([issue]: z.core.$ZodIssue[], above: PropertyKey[]): string {
  const path = [...above, ...(issue?.path ?? [])]
  const inner = issue?.code === 'invalid_union' && issue.errors[0]
  return inner ? describeIssue(inner, path) : oneLine(`${path.join('.')}: ${issue?.message}`, 200)
}
