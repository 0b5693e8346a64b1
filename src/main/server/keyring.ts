/** A server has no desktop to ask, so only the mode of its file protects a key that it was sent. */

import type { Keyring } from '../engine/index.ts'

/** Tells its keys from those that an app on the same home has sealed. */
const MARK = 'plain:'

export const fileKeyring: Keyring = {
  isSecure: async () => false,
  seal: async (secret) => Buffer.from(MARK + secret).toString('base64'),
  async unseal(sealed) {
    const text = Buffer.from(sealed, 'base64').toString()
    if (!text.startsWith(MARK)) throw new Error('That key was sealed by the app.')
    return text.slice(MARK.length)
  },
}
