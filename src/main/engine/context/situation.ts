/** What the model should know before a step and has not been told. */

import type { NewEntry } from '../../../shared/model/entries.ts'
import { activeCompaction, type History } from '../../../shared/model/history.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { type Core, settingsOrDefaults } from '../core/core.ts'
import { type Discretion, discretionBy } from '../permissions/path-rules.ts'
import { acceptedFolder, type Person, personalFolder } from '../permissions/personal.ts'
import { rulebookFor, type RuledSession } from '../permissions/rulebook.ts'
import { stillSent } from '../policy/boundaries.ts'
import { systemPrompt } from '../policy/system-prompt.ts'
import { createLocalRuntime } from '../runtime/local-runtime.ts'
import { foldersFromRoot, userFolder } from '../system/folders.ts'
import type { Redactor } from '../system/secrets.ts'
import { untilEntries } from './check-messages.ts'
import { agentTypeEntries } from './agent-types.ts'
import type { Editors } from './editor/editors.ts'
import { editorEntries } from './editor/messages.ts'
import type { ContextFolders } from './folders.ts'
import { findInstructions, type IsHidden } from './instruction-files.ts'
import { instructionEntries } from './instructions.ts'
import { planModeEntries } from './plan-mode.ts'
import { findSkills, skillEntries } from './skills.ts'
import { dateEntries } from './surroundings.ts'
import { trackVisits } from './visited-folders.ts'

export interface ContextServices extends Core {
  editors: Editors
}

/** A run, or a session at rest that is looked at as if it were about to take a step. */
export interface Situation {
  engine: ContextServices
  session: Session
  settings: Settings
  history: History
  /** A run has one. What is only looked at is neither stored nor sent. */
  redact?: Redactor
}

export async function missingContext(
  situation: Situation,
  findFiles = instructionFinder(situation),
): Promise<NewEntry[]> {
  const { engine, session, settings, history, redact } = situation
  const sent = stillSent(history)
  const sharing = settings.ideMode && session.options.shareEditor
  const editor = sharing ? await engine.editors.statusOf(session.workspace) : null
  const folders = contextFoldersOf(engine, session)
  return [
    ...instructionEntries((await findFiles(folders)).files, sent),
    ...skillEntries(await findSkills(folders), sent),
    ...(await agentTypeEntries(folders, history, sent)),
    ...planModeEntries(session, sent),
    ...dateEntries(today(), history, sent),
    ...untilEntries(session.options.until ?? null, sent),
    ...(editor ? editorEntries(editor.view, history, redact) : []),
  ]
}

type Place = Pick<Session, 'folder' | 'workspace'>

export const contextFoldersOf = (person: Person, { folder, workspace }: Place): ContextFolders => ({
  home: person.home,
  user: userFolder(person.env),
  folder,
  fromRoot: foldersFromRoot(folder),
  workspace,
  claudeHome: personalFolder(person),
  personal: acceptedFolder(person),
})

/** Reads the rules at its first use, which only an import makes. */
export function hiddenByRules(engine: Core, session: RuledSession): IsHidden {
  let discretion: Promise<Discretion> | undefined
  return async (path) => {
    const settings = settingsOrDefaults(engine)
    const { home, env, store } = engine
    const runtime = createLocalRuntime({ folder: session.folder, home, env, settings })
    const services = { home, env, store, settings: () => settings }
    discretion ??= discretionBy(rulebookFor(services, session, runtime))
    return (await discretion).hidesContent(path)
  }
}

/** Gives the instruction files that apply, as the situation's history grows. */
export function instructionFinder({ engine, session, history }: Omit<Situation, 'settings'>) {
  const visitedIn = trackVisits(session.folder)
  // The calls that led to a subfolder may have been compacted away before the history was loaded.
  let earlier: History | undefined = activeCompaction(history) ? undefined : []
  return async (folders = contextFoldersOf(engine, session)) => {
    earlier ??= await engine.store.instructionMessages(session.id)
    return findInstructions(folders, visitedIn(history, earlier), hiddenByRules(engine, session))
  }
}

const today = () => new Date().toDateString()

const PLATFORMS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'macOS',
  win32: 'Windows',
  linux: 'Linux',
}

export const systemPromptFor = (folder: string): string =>
  systemPrompt({
    folder,
    platform: PLATFORMS[process.platform] ?? process.platform,
    date: today(),
  })
