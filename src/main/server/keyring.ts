/** A server has no desktop to ask, so only the mode of its file protects a key that it was sent. */

import type { Keyring } from '../engine/index.ts'

export const fileKeyring: Keyring = {
  // An app on the same home must keep its own keys, which this cannot read.
  file: 'server-keys.json',
  isSecure: async () => false,
  // Not even encoded, so that the redactor knows it if a command prints the file.
  seal: async (secret) => secret,
  unseal: async (sealed) => sealed,
}
