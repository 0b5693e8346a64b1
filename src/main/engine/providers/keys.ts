/** The keys that were entered in the app, by provider. They never reach the database or a client. */

import { join } from 'node:path'
import * as z from 'zod'
import { UserError } from '../../../shared/errors.ts'
import { readFileSync } from '../system/open-files.ts'
import { replaceFileSync } from '../system/replace-file.ts'

/** A way of sealing a secret. The desktop and the server each have one, and a command has none. */
export interface Keyring {
  /** Where in the home its keys are, if not in the app's file. */
  file?: string
  /** False where it would seal with a fixed password. Asking may unlock it. */
  isSecure(): Promise<boolean>
  /** Rejects with a `UserError` while it is locked. */
  seal(secret: string): Promise<string>
  unseal(sealed: string): Promise<string>
}

/** A provider of null is the default endpoint. */
export interface Keys {
  has(provider: string | null): boolean
  /** Asks the keyring for the keys that it has not given yet. Never rejects. */
  unseal(): Promise<void>
  /** Knows only what was set here, or unsealed before. */
  get(provider: string | null): string | undefined
  /** True in a process without a keyring, such as a command or an editor's agent. */
  areOutOfReach: boolean
  /** The Anthropic workspace that was entered with the default endpoint's key. */
  workspace(): string | undefined
  /** An empty key forgets the one that is stored. */
  set(provider: string | null, key: string, workspace?: string): Promise<void>
  hasKeyring(): Promise<boolean>
  /** For credentials that a client lends. They stay in memory, so that the redactor knows them. */
  conceal(secrets: readonly string[]): void
  concealed(): string[]
}

const sealedKeys = z.array(
  z.object({
    provider: z.string().nullable(),
    sealed: z.string(),
    workspace: z.string().optional(),
  }),
)

export function createKeys(home: string, keyring: Keyring | undefined): Keys {
  const path = join(home, keyring?.file ?? 'keys.json')
  const unsealed = new Map<string, string>()
  const concealed = new Set<string>()

  /** A file that is missing or damaged holds no key, and the person is asked for one again. */
  function read(): z.infer<typeof sealedKeys> {
    try {
      return sealedKeys.parse(JSON.parse(readFileSync(path, 'utf8')))
    } catch {
      return []
    }
  }

  const find = (provider: string | null) =>
    keyring && read().find((key) => key.provider === provider)

  async function seal(key: string): Promise<string> {
    if (keyring) return keyring.seal(key)
    throw new UserError('Only the app can keep a key: give it in a variable instead.')
  }

  return {
    conceal: (secrets) => secrets.forEach((secret) => concealed.add(secret)),
    concealed: () => [...concealed],
    has: (provider) => find(provider) !== undefined,
    async unseal() {
      if (!keyring) return
      for (const { sealed } of read().filter((key) => !unsealed.has(key.sealed))) {
        // A keyring that is locked or has changed comes to the same as having no key.
        const key = await keyring.unseal(sealed).catch(() => undefined)
        if (key !== undefined) unsealed.set(sealed, key)
      }
    },
    get: (provider) => unsealed.get(find(provider)?.sealed ?? ''),
    areOutOfReach: !keyring,
    workspace: () => find(null)?.workspace,
    async set(provider, key, workspace) {
      const added = key
        ? [{ provider, sealed: await seal(key), workspace: workspace || undefined }]
        : []
      for (const { sealed } of added) unsealed.set(sealed, key)
      const others = read().filter((other) => other.provider !== provider)
      replaceFileSync(path, JSON.stringify([...others, ...added]))
    },
    hasKeyring: async () => keyring?.isSecure() ?? false,
  }
}
