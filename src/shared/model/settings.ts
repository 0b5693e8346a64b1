import * as z from 'zod'
import { APPROVAL_MODES } from './approvals.ts'
import { checkCommand } from './checks.ts'
import { hooksSchema } from './hooks.ts'
import { hostSchema } from './hosts.ts'
import { APIS, EFFORTS } from './models.ts'
import { permissionsSchema } from './rules.ts'

const name = z.string().trim().min(1)
const count = z.int().positive()
const amount = z.number().positive()
const httpUrl = z.url({ protocol: /^https?$/ })
const strings = z.record(z.string(), z.string())

export const DEFAULT_MODEL = 'claude-sonnet-5-6'

export const WEBHOOK_EVENTS = [
  'agent.completed',
  'agent.needs_approval',
  'agent.paused',
  'agent.failed',
] as const

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be the name of a header')
export const headerValue = z.string().regex(/^[\t\x20-\x7e]*$/, 'must be one line of ASCII')

const provider = z.object({
  baseUrl: httpUrl,
  apiKeyEnv: name
    .regex(/^[A-Za-z_]\w*$/, 'give the name of the variable that holds the key, not the key')
    .optional(),
  /** What a session on it starts with, while another provider is the default. */
  model: name.optional(),
  models: z.array(name).optional(),
  api: z.enum(APIS).optional(),
  headers: z.record(headerName, headerValue).optional(),
  contextWindow: count.optional(),
})

/** US dollars per million tokens. */
const price = z.object({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cacheRead: z.number().nonnegative().optional(),
  cacheWrite: z.number().nonnegative().optional(),
  /** Per thousand searches. */
  webSearch: z.number().nonnegative().optional(),
})

const webhook = z.object({
  url: httpUrl,
  method: z.enum(['POST', 'PUT', 'PATCH']).default('POST'),
  headers: strings.default({}),
  secret: z.string().optional(),
  events: z.array(z.enum(WEBHOOK_EVENTS)).optional(),
  idleDelaySecs: z.number().nonnegative().default(0),
  separator: z.enum(['\n', '\n\n']).default('\n\n'),
})

export const settingsSchema = z.object({
  model: name.default(DEFAULT_MODEL),
  effort: z.enum(EFFORTS).optional(),
  fallbackModel: name.optional(),
  continueOnFallback: z.boolean().default(false),
  provider: name.optional(),
  providers: z.record(name, provider).default({}),
  prices: z.record(name, price).default({}),
  proxy: httpUrl.optional(),
  caFile: name.optional(),
  approve: z.enum(APPROVAL_MODES).default('ask'),
  permissions: permissionsSchema.prefault({}),
  sandbox: z
    .object({
      writable: z.array(name).default([]),
      hidden: z.array(name).default([]),
      network: z.boolean().default(false),
    })
    .prefault({}),
  hooks: hooksSchema.default({}),
  contextWindow: count.optional(),
  compactionThreshold: z.number().positive().max(1).default(0.7),
  loopDetection: z.boolean().default(true),
  skipNextSpeakerCheck: z.boolean().default(false),
  maxTurns: count.default(100),
  maxSessionTurns: count.optional(),
  sessionTimeoutSecs: amount.optional(),
  maxSessionCostUsd: amount.optional(),
  check: checkCommand.optional(),
  maxChecks: count.default(10),
  checkTimeoutSecs: amount.default(1800),
  streamIdleTimeoutSecs: amount.default(120),
  waitWhenUnavailable: z.boolean().default(true),
  resumeOnStart: z.boolean().default(false),
  keepAwake: z.boolean().default(true),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  webhooks: z.array(webhook).default([]),
  /** Each is checked as it starts, by `readServer`, so that a bad one costs only itself. */
  mcpServers: z.record(name, z.unknown()).default({}),
  /** By workspace, the servers of its `.mcp.json` that the person has switched off. */
  disabledMcpServers: z.record(name, z.array(z.string())).default({}),
  hosts: z.record(name, hostSchema).default({}),
  reconnectSecs: amount.max(86_400).default(120),
  voiceModel: name
    .regex(/^\w[\w.-]*\/\w[\w.-]*$/, 'give a name on the hub, such as Xenova/whisper-base')
    .default('Xenova/whisper-tiny'),
  voiceModelFolder: name.optional(),
  voiceLanguage: name.toLowerCase().optional(),
  transcriptionUrl: httpUrl.optional(),
  transcriptionModel: name.default('whisper-1'),
  transcriptionKeyEnv: name.regex(/^\w+$/, 'give the name of a variable, not the key').optional(),
  editor: name.optional(),
  webSearch: z.boolean().default(false),
  ideMode: z.boolean().default(false),
  debug: z.boolean().default(false),
})

export type Settings = z.infer<typeof settingsSchema>

export interface SettingsView {
  /** The defaults, while there is a `problem`. */
  settings: Settings
  /** What is wrong with settings.json, with its key and line. */
  problem: string | null
  /** Unknown keys, which are ignored. */
  warnings: string[]
  /** The keys that an environment variable decides, each with that variable's name. */
  overridden: Partial<Record<string, string>>
}
