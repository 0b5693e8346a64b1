import * as z from 'zod'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { parseHooks } from '../../../shared/model/hooks.ts'
import { type Settings, settingsSchema, type SettingsView } from '../../../shared/model/settings.ts'
import { oneLine } from '../../../shared/text.ts'
import { decodeText } from '../system/encodings.ts'
import { settingsPath } from '../system/folders.ts'
import { readSmallFileSync } from '../system/text-files.ts'
import { MAX_JSONC_BYTES, mayBeSecret, parseJsonc } from './jsonc.ts'
import { asChoice, innerSchema, requirement } from './schema-shape.ts'

export interface SettingsReport {
  settings: Settings
  /** Unknown keys and unusable hooks, which were ignored. */
  warnings: string[]
  /** The variable that decides a key, for each key that has one set. */
  overridden: Partial<Record<keyof Settings, string>>
}

/** The defaults, then `settings.json`, then the `REPRISE_*` variables. Throws a `UserError`. */
export const loadSettings = (home: string, env: NodeJS.ProcessEnv): Settings =>
  inspectSettings(home, env).settings

export function inspectSettings(home: string, env: NodeJS.ProcessEnv): SettingsReport {
  const path = settingsPath(home)
  const bytes = readSmallFileSync(path, MAX_JSONC_BYTES)
  const { value, warnings } = parseSettings(path, bytes ? decodeText(bytes, { name: path }) : '')
  const variables = settingsFromVariables(env)
  const overridden = Object.keys(variables).map((key) => [key, variableFor(key)])
  return {
    settings: { ...value, ...variables },
    warnings: [...warnings],
    overridden: Object.fromEntries(overridden),
  }
}

let lastParsed: { path: string; text: string; value: Settings; warnings: string[] } | undefined

/** Every step reads the file, which has seldom changed. */
function parseSettings(path: string, text: string) {
  if (lastParsed?.path === path && lastParsed.text === text) return lastParsed
  const { value, warnings } = parseJsonc(path, text, settingsSchema)
  const ofHooks = parseHooks(value.hooks).problems.map((it) => `${path}: ${it}`)
  lastParsed = { path, text, value, warnings: [...warnings, ...ofHooks] }
  return lastParsed
}

const variableFor = (key: string) => `REPRISE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`

const VARIABLES = Object.entries(settingsSchema.shape).map(([key, schema]) => ({
  key,
  schema,
  variable: variableFor(key),
}))

const readVariables = new WeakMap<NodeJS.ProcessEnv, Partial<Settings>>()

/** Nobody can change a running process's variables, so they are read once. */
export function settingsFromVariables(env: NodeJS.ProcessEnv): Partial<Settings> {
  const settings = readVariables.get(env) ?? parseVariables(env)
  readVariables.set(env, settings)
  return settings
}

function parseVariables(env: NodeJS.ProcessEnv): Partial<Settings> {
  const entries = VARIABLES.filter(({ variable }) => env[variable]).flatMap(
    ({ key, schema, variable }) => {
      const text = env[variable]?.trim()
      const value = text ? scalarOf(innerSchema(schema), text) : undefined
      if (!text || value === undefined) return []
      const { data, error } = schema.safeParse(value)
      const [issue] = error?.issues ?? []
      if (!issue) return [[key, data]]
      const found = mayBeSecret(key, text) ? '' : `, not "${oneLine(text, 40)}"`
      throw new UserError(`${variable} (the setting "${key}") ${requirement(issue)}${found}.`)
    },
  )
  return Object.fromEntries(entries)
}

/** Undefined for a setting that is no scalar. Text that does not fit is left for the schema to refuse. */
function scalarOf(schema: z.core.$ZodType, text: string): unknown {
  switch (schema._zod.def.type) {
    case 'boolean':
      return z.stringbool().safeParse(text).data ?? text
    case 'number':
      return Number.isFinite(Number(text)) ? Number(text) : text
    case 'string':
    case 'enum':
      return asChoice(schema, text)
    default:
      return undefined
  }
}

/** Never throws, so that a broken file cannot keep the app from opening. */
export function viewSettings(home: string, env: NodeJS.ProcessEnv): SettingsView {
  try {
    return { ...inspectSettings(home, env), problem: null }
  } catch (error) {
    return {
      settings: settingsSchema.parse({}),
      warnings: [],
      overridden: {},
      problem: messageOf(error),
    }
  }
}
