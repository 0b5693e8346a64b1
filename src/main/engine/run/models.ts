/** The model that a run talks to, which the person or a fallback can change between requests. */

import { isDeepStrictEqual } from 'node:util'
import { type NewEntry, noticeEntry, type Setup } from '../../../shared/model/entries.ts'
import {
  currentPrompt,
  type History,
  isModelReply,
  noticesOf,
  setupOf,
  since,
} from '../../../shared/model/history.ts'
import type { ApiName, ModelInfo } from '../../../shared/model/models.ts'
import { DEMO } from '../../../shared/model/session.ts'
import { promptSize, type Usage } from '../../../shared/model/usage.ts'
import { boundary } from '../policy/boundaries.ts'
import { uncountedPrompt } from '../policy/cut-prompts.ts'
import type { Conversation, Provider } from '../policy/model.ts'
import { withoutLargeBounds } from '../policy/schema-bounds.ts'
import { providerFor } from '../providers/access.ts'
import { isClaude } from '../providers/catalogue.ts'
import type { Run } from '../run/run.ts'

/** As much of a run as a request beside the conversation needs. */
export type Asker = Pick<
  Run,
  'engine' | 'session' | 'settings' | 'signal' | 'redact' | 'providers' | 'learnedWindows'
>

/** The session's model as it is set right now, with the window that really applies to it. */
export async function currentModel(run: Asker): Promise<{ provider: Provider; model: ModelInfo }> {
  const { providers, learnedWindows } = run
  const { provider: name, model: id } = run.session.options
  const opening = providers.get(name) ?? providerFor(run.engine, name, run.settings)
  providers.set(name, opening)
  const provider = await opening
  await provider.lookUp(id, run.signal)
  const known = provider.describe(id, run.settings)
  const learned = learnedWindows.get(windowKey(name, id)) ?? Infinity
  return { provider, model: { ...known, contextWindow: Math.min(known.contextWindow, learned) } }
}

const windowKey = (provider: string | null, model: string) => JSON.stringify([provider, model])

/** For the window that a server has named in refusing a request. */
export function learnWindow({ session, learnedWindows }: Asker, contextWindow: number): void {
  learnedWindows.set(windowKey(session.options.provider, session.options.model), contextWindow)
}

/**
 * `fallbackModel` is one setting for all providers. Absence from a list proves little, as servers take
 * aliases, so it counts only between Claude and another family.
 */
export async function isServedElsewhere(run: Asker, id: string): Promise<boolean> {
  const { provider: name, model } = run.session.options
  if (name === null || isClaude(id) === isClaude(model)) return false
  const { provider } = await currentModel(run)
  if (provider.api === 'anthropic') return false
  const listed = await provider.listModels(run.signal)
  return listed.length > 0 && !listed.some((each) => isClaude(each.id) === isClaude(id))
}

const hasWarned = (history: History, start: string) =>
  noticesOf(history, 'warning').some(({ message }) => message.startsWith(start))

/** Says once in a session that the effort which was chosen does not reach its model. */
export function unusedEffortWarning(run: Run, model: ModelInfo): NewEntry[] {
  const { effort, provider } = run.session.options
  if (effort === null || provider === DEMO || model.efforts.length > 0) return []
  const message = `${model.name} is not known to take an effort level, so none is sent.`
  return hasWarned(run.history, message) ? [] : [noticeEntry({ type: 'warning', message })]
}

const CUT_PROMPT = 'The server seems to have cut the conversation'

/** Says once in each prompt that the server has read far less than it was sent. */
export function cutPromptWarning(run: Run, sent: Conversation, usage: Usage): NewEntry[] {
  const reported = promptSize(usage)
  const ours = uncountedPrompt(sent, reported)
  if (ours === null || hasWarned(currentPrompt(run.history), CUT_PROMPT)) return []
  const [read, all] = [reported, ours].map((tokens) => tokens.toLocaleString('en'))
  const message = `${CUT_PROMPT}: it read ${read} tokens of about ${all}. Give the model a larger window there (for Ollama, OLLAMA_CONTEXT_LENGTH), or set the provider's "contextWindow" to the one that it has.`
  return [noticeEntry({ type: 'warning', message })]
}

/** Before a request: records a switch, and makes the history valid for another provider. */
export async function noteSwitch(run: Run): Promise<void> {
  const last = run.history.findLast(isModelReply)
  if (!last) return
  const later = since(run.history, isModelReply)
  const { model, provider } = run.session.options
  const from = noticesOf(later, 'model_switched').at(-1)?.to ?? last.model
  const adapted = later.some(
    (entry) => entry.kind === 'boundary' && entry.change.type === 'drop_opaque',
  )
  if (from !== model) {
    await run.append(noticeEntry({ type: 'model_switched', from, to: model, cause: 'user' }))
  }
  if (last.provider === undefined || adapted) return
  // A provider can be edited to speak another API under the same name.
  const apiOf = ({ api = 'anthropic' }: { api?: ApiName }) => api
  if (last.provider !== provider || apiOf(last) !== apiOf((await currentModel(run)).provider)) {
    await run.append(
      ...(await adaptedSetup(run)),
      boundary(
        { type: 'drop_opaque' },
        'The provider changed, so earlier thinking is no longer sent.',
      ),
    )
  }
}

/** The tools as a new session would send them there, since a switch starts the prefix anew anyway. */
async function adaptedSetup(run: Run): Promise<Setup[]> {
  const stored = setupOf(run.history)
  if (!stored) return []
  const { provider, model } = await currentModel(run)
  const { eagerInput: _before, tools, ...rest } = stored
  const eager = provider.takesEagerInput(model.id) && { eagerInput: true as const }
  const setup = { ...rest, tools: tools.map(withoutLargeBounds), ...eager }
  return isDeepStrictEqual(setup, stored) ? [] : [setup]
}
