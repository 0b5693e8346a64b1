/** The checks of `reprise doctor`. Each gives what it found, or fails with the cure. */

import { execFile } from 'node:child_process'
import { statfs } from 'node:fs/promises'
import { promisify } from 'node:util'
import { UserError } from '../../../shared/errors.ts'
import type { HealthCheck } from '../../../shared/protocol/settings.ts'
import { plural } from '../../../shared/text.ts'
import { settingsOrDefaults } from '../core/core.ts'
import { endpointOptions } from '../providers/access.ts'
import { resolveEndpoint } from '../providers/endpoint.ts'
import { testProvider } from '../onboarding/providers.ts'
import { createLocalRuntime } from '../runtime/local-runtime.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { inspectSettings } from '../settings/load.ts'
import { markSuspect } from '../store/health.ts'
import { databasePath } from '../store/paths.ts'
import { withoutKeys } from '../system/child-environment.ts'
import { settingsPath } from '../system/folders.ts'
import type { Services } from './services.ts'

const TOOL_TIMEOUT_MS = 30_000
const LEAST_FREE_BYTES = 1024 * 1024

/** What to check in place of the provider and the model that sessions start with. */
interface Target {
  provider?: string | null
  model?: string
}

type Check = (engine: Services, target: Target) => string | Promise<string>

export const HEALTH: Record<HealthCheck, Check> = {
  Settings: ({ home, env }) =>
    [settingsPath(home), ...inspectSettings(home, env).warnings].join('\n'),
  Key: checkKey,
  async Endpoint(engine, target) {
    const endpoint = endpointOf(engine, target)
    const verdict = await testProvider(engine, endpoint.name, endpoint.settings, target.model)
    if (!verdict.passed) throw new UserError(verdict.message)
    const found = `${resolveEndpoint(endpoint).baseUrl} serves ${verdict.model}, which answered a request with tools`
    return verdict.caveat ? `${found}\n${verdict.caveat}` : found
  },
  Database: checkDatabase,
  Shell: (engine) => checkShell(runtimeOf(engine)),
  Search: (engine) => checkRipgrep(runtimeOf(engine)),
  Git: checkGit,
}

function endpointOf(engine: Services, { provider }: Target) {
  const settings = settingsOrDefaults(engine)
  const name = provider === undefined ? (settings.provider ?? null) : provider
  return endpointOptions(engine, name, settings)
}

function checkKey(engine: Services, target: Target): string {
  const { key, keyCure } = resolveEndpoint(endpointOf(engine, target))
  return key ? 'set' : `none is set; the endpoint may need none\nIf it does, ${keyCure}.`
}

function runtimeOf(engine: Services): Runtime {
  const { home, env } = engine
  return createLocalRuntime({ folder: home, home, env, settings: settingsOrDefaults(engine) })
}

async function checkDatabase(engine: Services): Promise<string> {
  await engine.start()
  await checkWritable(engine)
  const damage = await engine.store.findDamage()
  if (damage) {
    markSuspect(databasePath(engine.home))
    throw new UserError(`${damage}: quit Reprise everywhere, and its next start repairs this.`)
  }
  return `sound, with ${plural((await engine.store.listSessions()).length, 'session')}`
}

/** The log may have room for one more write on a disk that has none. */
async function checkWritable({ home, store }: Services): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(home)
  if (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES) {
    throw new UserError(`The disk that holds ${home} is full, so nothing can be saved: make room.`)
  }
  await store.setValue('last-checked', Date.now())
}

async function checkShell(runtime: Runtime): Promise<string> {
  let output = ''
  const command = await runtime.start('echo "bash $BASH_VERSION"', {
    signal: AbortSignal.timeout(TOOL_TIMEOUT_MS),
    onOutput: (bytes) => void (output += bytes.toString()),
  })
  if ((await command.exited).code !== 0) {
    throw new UserError(`bash failed (${output.trim()}): check its installation.`)
  }
  return output.trim()
}

async function checkRipgrep(runtime: Runtime): Promise<string> {
  let output = ''
  for await (const text of runtime.ripgrep(
    ['--version'],
    runtime.folder,
    AbortSignal.timeout(TOOL_TIMEOUT_MS),
  )) {
    output += text
  }
  return output.split('\n')[0] ?? ''
}

async function checkGit(engine: Services): Promise<string> {
  const options = {
    env: withoutKeys(engine.env, settingsOrDefaults(engine)),
    timeout: TOOL_TIMEOUT_MS,
  }
  const { stdout } = await promisify(execFile)('git', ['--version'], options).catch(() => {
    throw new UserError('git was not found: install it to get checkpoints, review and worktrees.')
  })
  return stdout.trim()
}
