/** The ways to a model: opening a provider, and telling how each is reached. */

import { UserError } from '../../../shared/errors.ts'
import type { ModelInfo } from '../../../shared/model/models.ts'
import type { Access, ProviderAccess } from '../../../shared/model/providers.ts'
import type { SessionOptions } from '../../../shared/model/session.ts'
import { DEFAULT_MODEL, type Settings } from '../../../shared/model/settings.ts'
import { type Core, settingsOrDefaults } from '../core/core.ts'
import { storedPath } from '../media/files.ts'
import { ModelFault, type Provider } from '../policy/model.ts'
import { readFile } from '../system/open-files.ts'
import { describeModel } from './catalogue.ts'
import { type EndpointOptions, resolveEndpoint } from './endpoint.ts'
import type { Keys } from './keys.ts'
import { describeAt, readNotes } from './server-notes.ts'

export interface ProviderServices extends Core {
  keys: Keys
}

export const withWorkspace = (env: NodeJS.ProcessEnv, workspace?: string): NodeJS.ProcessEnv =>
  workspace ? { ...env, ANTHROPIC_WORKSPACE_ID: workspace } : env

export function endpointOptions(
  { env, home, keys }: ProviderServices,
  name: string | null,
  settings: Settings,
): EndpointOptions {
  // The workspace that was entered belongs to the key that was entered.
  const usesEntered = name === null && !env.ANTHROPIC_API_KEY?.trim()
  const workspace = usesEntered ? keys.workspace() : undefined
  const entered = { storedKey: keys.get(name), readsOnlyVariables: keys.areOutOfReach }
  return { name, settings, env: withWorkspace(env, workspace), home, ...entered }
}

export async function providerFor(
  engine: ProviderServices,
  name: string | null,
  settings: Settings,
): Promise<Provider> {
  // The SDK is loaded with the first request, not with the app.
  const { openProvider } = await import('./index.ts')
  await engine.keys.unseal()
  return openProvider({
    ...endpointOptions(engine, name, settings),
    readImage: (file) => readFile(storedPath(engine.home, file)),
  })
}

/** What a run would take this model to be, without loading the SDK or asking a server. */
export function chosenModel(
  engine: ProviderServices,
  { model, provider }: Pick<SessionOptions, 'model' | 'provider'>,
): ModelInfo {
  try {
    const settings = engine.settings()
    const endpoint = resolveEndpoint(endpointOptions(engine, provider, settings))
    return describeAt(readNotes(engine.home, endpoint), endpoint, model, settings)
  } catch (error) {
    // Broken settings or a missing key are for the run to report.
    if (error instanceof UserError) return describeModel(model)
    throw error
  }
}

export async function listModels(
  engine: ProviderServices,
  provider: string | null,
): Promise<ModelInfo[]> {
  try {
    return await (await providerFor(engine, provider, engine.settings())).listModels()
  } catch (error) {
    throw error instanceof ModelFault ? new UserError(error.message) : error
  }
}

export async function describeAccess(engine: ProviderServices): Promise<Access> {
  const { env, keys } = engine
  const settings = settingsOrDefaults(engine)
  const ifSet = (variable?: string) => (variable && env[variable]?.trim() ? variable : null)

  async function describe(name: string | null): Promise<ProviderAccess> {
    const hasSavedKey = keys.has(name)
    const variable = name === null ? 'ANTHROPIC_API_KEY' : settings.providers[name]?.apiKeyEnv
    const token = name === null && !hasSavedKey ? ifSet('ANTHROPIC_AUTH_TOKEN') : null
    const keyVariable = ifSet(variable) ?? token
    const needsKey = name === null ? !ifSet('ANTHROPIC_BASE_URL') : variable !== undefined
    return {
      name,
      model: await startingModel(engine, name, settings),
      keyVariable,
      hasSavedKey,
      workspace: (name === null && keys.workspace()) || null,
      ready: hasSavedKey || keyVariable !== null || !needsKey,
    }
  }

  const providers = await Promise.all([null, ...Object.keys(settings.providers)].map(describe))
  return { ready: settings.provider !== undefined || providers[0]?.ready === true, providers }
}

/** The Claude model that sessions began with, before another provider became the default. */
const LAST_CLAUDE = 'default-endpoint-model'

const isAnthropicId = (model: unknown): model is string =>
  typeof model === 'string' && model.startsWith('claude-')

export async function rememberModel({ store }: Core, model: string): Promise<void> {
  if (isAnthropicId(model)) await store.setValue(LAST_CLAUDE, model)
}

/** What a session on a provider starts with. The `model` setting is the default provider's alone. */
export async function startingModel(
  { store }: Core,
  name: string | null,
  settings: Settings,
): Promise<string | null> {
  if (name === (settings.provider ?? null)) return settings.model
  if (name !== null) {
    const { model, models } = settings.providers[name] ?? {}
    return model ?? models?.[0] ?? null
  }
  return [await store.getValue(LAST_CLAUDE), settings.model].find(isAnthropicId) ?? DEFAULT_MODEL
}
