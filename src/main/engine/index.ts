/** The engine's entry, and all of it that a face may import. */

import type { Settings } from '../../shared/model/settings.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { EngineOptions } from './engine.ts'
import { suspendOnlyWhenSafe } from './system/suspension.ts'

export type { Keyring } from './providers/keys.ts'
export { homeFolder, isInside, realFolder } from './system/folders.ts'
export { open, readFile, refuseStoreFile, writeFile } from './system/open-files.ts'
export type { StartScript } from './system/script-process.ts'

export interface RunningEngine {
  connect(): Client
  /** For a program that a face starts: with the login shell's variables, and without keys. */
  childEnvironment(): Promise<NodeJS.ProcessEnv>
  /** Whether closing it would end a run, a job or a shell, or leave a wait untended. */
  hasWork(): Promise<boolean>
  /** Interrupts its runs, and ends all that it started. */
  close(): Promise<void>
}

/** For a face that needs this machine's settings and no engine. */
export const readSettings = async (home: string, env: NodeJS.ProcessEnv): Promise<Settings> =>
  (await import('./settings/load.ts')).loadSettings(home, env)

/** For a program that such a face starts. */
export const withoutKeys = async (env: NodeJS.ProcessEnv, settings: Settings) =>
  (await import('./system/child-environment.ts')).withoutKeys(env, settings)

/** Loads the engine's code only now, so that finding the home folder costs nothing. */
export async function startEngine(options: EngineOptions): Promise<RunningEngine> {
  const { connect, createEngine, environmentOf, hasWork } = await import('./engine.ts')
  const engine = createEngine(options)
  const leaveToSystem = suspendOnlyWhenSafe(engine.store.betweenTransactions)
  return {
    connect: () => connect(engine),
    childEnvironment: () => environmentOf(engine),
    hasWork: () => hasWork(engine),
    close: () => engine.close().finally(leaveToSystem),
  }
}
