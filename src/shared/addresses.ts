/** The app's own protocol, which serves the window's code and the file store. */
export const SCHEME = 'reprise'

export const APP_ORIGIN = `${SCHEME}://app`

/** Where a window loads a stored image or recording from. A draft's are on this machine. */
export const storedUrl = (file: string, host?: string): string =>
  `${APP_ORIGIN}/stored/${file}${host === undefined ? '' : `?${new URLSearchParams({ host })}`}`
